"""The EAFLM-ACO paper's experiments, and its claims tested against them."""

from collections.abc import Callable, Mapping
from math import floor

from .claims import Claim, Study, change, mean_of
from .methods import methods_named
from .results import Comparison
from .stats import paired

TITLE = (
    "A Federated Learning Latency Minimization Method for UAV Swarms Aided by Communication "
    "Compression and Energy Allocation"
)
PRESET = "swarm-paper"
NOTE = (
    "The paper's latencies cannot be reached from its own parameters: computing alone takes "
    "0.315 s. Nothing here is fitted to them."
)

THRESHOLD_KEY = "swarm.upload_threshold"
THRESHOLDS = (0.1, 0.2, 0.3, 0.6, 0.8, 1.0)
LOWEST, KNEE, BEST, OFF = 0.1, 0.3, 0.6, 1.0
PUBLISHED_ROUND_S = {"aco": 0.27693, "pso": 0.36232, "noma": 0.54267, "fixed": 0.57168}
PUBLISHED_SAVING = 0.925
SAME_ACCURACY = 0.005
SAME_AMOUNT = 0.05

STUDIES = {
    "latency": Study(methods_named(["schedulers"]), {}, "schedule", seeds=20),
    "threshold": Study({"eaflm": {}}, {THRESHOLD_KEY: THRESHOLDS}, "training", seeds=3),
    "rules": Study(
        methods_named(["eaflm", "eaflm-feedback", "lag", "literal", "check-free"]),
        {THRESHOLD_KEY: [LOWEST]},
        "training",
        seeds=3,
    ),
}


def claims(results: Mapping[str, Comparison]) -> list[Claim]:
    sweep = results["threshold"]

    def by_threshold(metric: str) -> dict[float, float]:
        return {beta: mean_of(sweep.row("eaflm", beta), metric) for beta in THRESHOLDS}

    return [
        *_learning_claims(by_threshold),
        *_cost_claims(sweep, by_threshold),
        *_latency_claims(results["latency"]),
    ]


def _learning_claims(by_threshold: Callable[[str], dict[float, float]]) -> list[Claim]:
    accuracy, uploads = by_threshold("accuracy"), by_threshold("uploads")
    lowest, saving = min(accuracy.values()), 1 - min(uploads.values()) / uploads[OFF]
    steep = (uploads[KNEE] - uploads[LOWEST]) / (KNEE - LOWEST)
    gentle = (uploads[OFF] - uploads[KNEE]) / (OFF - KNEE)
    return [
        Claim(
            "Accuracy ends above 95% (Fig. 3)",
            f"{lowest:.2%} to {max(accuracy.values()):.2%}",
            "the mean is above 95% at every threshold",
            lowest > 0.95,
        ),
        Claim(
            "Skipping costs no accuracy (Figs. 3, 4)",
            f"at most {100 * (accuracy[OFF] - lowest):.2f} points",
            f"no mean is over {100 * SAME_ACCURACY:g} points below that without skipping",
            accuracy[OFF] - lowest <= SAME_ACCURACY,
        ),
        Claim(
            f"Up to {PUBLISHED_SAVING:.1%} fewer uploads (Fig. 5)",
            f"{saving:.1%} fewer: {min(uploads.values()):.0f} of {uploads[OFF]:.0f}",
            "some threshold saves that much",
            saving >= PUBLISHED_SAVING,
        ),
        Claim(
            "Uploads change most between thresholds 0.1 and 0.3 (Fig. 5)",
            f"{steep / 10:.0f} more for each 0.1 there, {gentle / 10:.0f} above",
            "the slope there is positive, and steeper than above",
            steep > max(gentle, 0),
        ),
    ]


def _cost_claims(
    sweep: Comparison, by_threshold: Callable[[str], dict[float, float]]
) -> list[Claim]:
    skipping, plain = sweep.row("eaflm", LOWEST), sweep.row("eaflm", OFF)
    radio = change(skipping, plain, "radio_j")
    compute_j, total_s = by_threshold("compute_j"), by_threshold("total_s")
    spread = 1 - min(compute_j.values()) / max(compute_j.values())
    slower = paired(skipping.values("total_s"), plain.values("total_s"))
    fastest = min(total_s, key=total_s.__getitem__)
    return [
        Claim(
            "Radio energy falls with the threshold (Fig. 6)",
            f"{radio.mean:+.0%} at 0.1",
            "the paired interval of the change from 1 to 0.1 is below zero",
            radio.is_negative,
        ),
        Claim(
            "Compute energy does not depend on it (Fig. 6)",
            f"{min(compute_j.values()):.3g} to {max(compute_j.values()):.3g} J",
            f"the means are within {SAME_AMOUNT:.0%} of each other",
            spread <= SAME_AMOUNT,
        ),
        Claim(
            "Heavy skipping takes longer in all than none (Fig. 7)",
            f"{total_s[LOWEST]:.3g} s at 0.1, {total_s[OFF]:.3g} s at 1",
            "the paired interval of the difference is above zero",
            slower is not None and slower.is_positive,
        ),
        Claim(
            "The total time is lowest near threshold 0.6 (Fig. 7)",
            f"lowest at {fastest:g}; {total_s[BEST]:.3g} s at 0.6",
            "0.6 has the lowest mean",
            fastest == BEST,
        ),
    ]


def _latency_claims(latency: Comparison) -> list[Claim]:
    aco, published_s = latency.row("aco"), PUBLISHED_ROUND_S["aco"]
    round_s, optimum_s = mean_of(aco, "round_s"), mean_of(latency.row("exact"), "round_s")
    found = [
        Claim(
            f"ACO's round takes {published_s} s (Table 2)",
            f"{round_s:.5g} s; the optimum is {optimum_s:.5g} s",
            f"ours is at most {SAME_AMOUNT:.0%} longer",
            round_s <= published_s * (1 + SAME_AMOUNT),
        )
    ]
    for rival, title in (("pso", "PSO"), ("noma", "NOMA"), ("fixed", "the fixed baseline")):
        claimed = floor(1000 * (1 - published_s / PUBLISHED_ROUND_S[rival])) / 1000
        saving = -change(aco, latency.row(rival), "round_s").mean
        found.append(
            Claim(
                f"It is {claimed:.1%} shorter than with {title} (Table 2)",
                f"{saving:z.1%} shorter",
                "our saving is at least as large",
                saving >= claimed,
            )
        )
    return found
