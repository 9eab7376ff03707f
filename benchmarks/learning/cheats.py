"""What each cheat earns one UAV of the default task, and what it costs the model.

python benchmarks/learning/cheats.py --memo FILE

Pay is relative to what the same UAV earns in the same task by honest work.
"""

from typing import Any, get_args

import memo
from uavchain.fl.learn.cheats import Cheat

CHEATER = 1

run = memo.runner(memo.parser(__doc__).parse_args())


def outcome(behaviour: str, split: str, checked: bool) -> tuple[int, float]:
    overrides: dict[str, Any] = {"data.split": split, "task.work_check": checked}
    task = run("default", overrides | {f"uavs.{CHEATER}.behaviour": behaviour})
    pay_wei = sum(int(record["uavs"][CHEATER]["reward_wei"]) for record in task)
    return pay_wei, task[-1]["test_accuracy"]


COLUMNS = [(split, checked) for split in ("even", "shards") for checked in (False, True)]
titles = (f"{split}, check {'on' if checked else 'off'}" for split, checked in COLUMNS)
print(f"| Behaviour | {' | '.join(titles)} |\n|---{'|--:' * len(COLUMNS)}|")
for behaviour in ("honest", *get_args(Cheat)):
    cells = []
    for column in COLUMNS:
        pay_wei, accuracy = outcome(behaviour, *column)
        cells.append(f"{pay_wei / outcome('honest', *column)[0]:.2f} ({accuracy:.1%})")
    print(f"| `{behaviour}` | {' | '.join(cells)} |", flush=True)
