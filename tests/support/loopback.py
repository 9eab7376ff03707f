"""Ray and Flower contact outside hosts by default, so they run where only loopback exists."""

import os


def loopback_only(command, home):
    """Arguments for subprocess.run: the command in a network namespace of its own."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    settings = {
        "HOME": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "FLWR_TELEMETRY_ENABLED": "0",
        "FLWR_DISABLE_UPDATE_CHECK": "1",
    }
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    return {
        "args": [*unshare, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *map(str, command)],
        "env": os.environ | settings,
    }
