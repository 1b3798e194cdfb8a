"""python -m benchmarks.drills kills [COUNT [SEED]] | endpoints | limits | views"""

import itertools
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.drills import limits as over
from benchmarks.drills.endpoints import meet_a_bad_bot, ride_out_an_outage
from benchmarks.drills.kills import kill_a_run, kill_an_import, kill_verifying
from benchmarks.drills.traffic import kill_taking_traffic
from benchmarks.drills.upgrades import kill_an_upgrade
from benchmarks.drills.views import show_markup
from tests.support import Command


def kills(count: int = 50, seed: int = 0) -> list[tuple]:
    pick = random.Random(seed)
    kinds = itertools.cycle((kill_a_run, kill_an_import, kill_verifying, kill_an_upgrade, kill_taking_traffic))
    return [(drill, pick) for drill in itertools.islice(kinds, count)]


def endpoints() -> list[tuple]:
    return [(meet_a_bad_bot,), (ride_out_an_outage, "answers 503"), (ride_out_an_outage, "takes no connection")]


def limits() -> list[tuple]:
    return [
        *((over.pass_a_set_limit, name) for name in over.SETS),
        *((over.pass_a_document_limit, name) for name in over.DOCUMENTS),
        (over.pass_the_limits_of_flags,),
        (over.pass_the_response_limit,),
        (over.pass_the_api_limits,),
        *((over.nearly_reach_the_limits, name) for name in over.NEARLY),
    ]


def views() -> list[tuple]:
    return [(show_markup,)]


def main(group: str = "", *numbers: str) -> None:
    groups = {each.__name__: each for each in (kills, endpoints, limits, views)}
    if group not in groups:
        sys.exit(__doc__)
    drills = groups[group](*map(int, numbers))
    with TemporaryDirectory() as folder:
        for drill, *arguments in drills:
            print(f"{drill.__name__}: {drill(Command(Path(folder)), *arguments)}", flush=True)
    print(f"All {len(drills)} passed.")


if __name__ == "__main__":
    main(*sys.argv[1:])
