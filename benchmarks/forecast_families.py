"""The share of right forecasts on each random family of `families/`, beside Chronos-2's.

Each draw is fitted alone, with the defaults. Chronos-2 is scored from the file of its forecasts,
on the families for which that holds every draw. --run-chronos first adds those that it lacks,
with the Python that NARROWS_PEERS names.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from common import OUT, PEERS, ROOT, report, run_process
from families import FAMILIES, chronos, draw_from, faults
from families.forecasters import narrows_forecast, same_in_other_units
from families.sheet import save_sheet


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--draws", type=int, default=20, help="of each family")
    add("--seed", type=int, default=0)
    add("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES), metavar="FAMILY")
    add("--no-train", action="store_true", help="use the pretrained network as it is")
    add("--units", action="store_true", help="also forecast each draw in two other units")
    add("--sheet", type=Path, help="save a PNG of the failed draws")
    add("--sheet-all", action="store_true", help="show the right draws in it too")
    add("--chronos", type=Path, default=OUT / "chronos_families.jsonl", help="its forecasts")
    add("--run-chronos", action="store_true")
    return parser.parse_args()


def run_chronos(draws, path):
    known = chronos.read(path)
    request = OUT / "chronos_request.json"
    request.write_text(chronos.request(draw for draw in draws if chronos.key(draw) not in known))
    run_process([PEERS, ROOT / "benchmarks" / "peers" / "chronos_families.py", request, path])


def chronos_share(draws, known):
    if any(chronos.key(draw) not in known for draw in draws):
        return np.nan
    return np.mean([not faults(draw, chronos.forecast(draw, known)) for draw in draws])


def summarise(shares):
    """A row for each column of shares that has every family."""
    shares = shares.dropna(axis="columns")
    columns = {
        "overall": shares.mean(),
        "worst": shares.min(),
        "worst family": shares.idxmin(),
        "families under 75%": (shares < 0.75).sum(),
    }
    return pd.DataFrame(columns).rename_axis("share")


def main():
    args = parse_arguments()
    options = {"max_steps": 0} if args.no_train else {}
    suite = {
        family: [draw_from(family, number, args.seed) for number in range(args.draws)]
        for family in args.families
    }
    if args.run_chronos:
        run_chronos([draw for draws in suite.values() for draw in draws], args.chronos)
    known = chronos.read(args.chronos)
    rows = {}
    panels = []
    for family, draws in suite.items():
        pairs = [(draw, narrows_forecast(draw, **options)) for draw in draws]
        found = [faults(*pair) for pair in pairs]
        row = {"narrows": np.mean([not names for names in found])}
        row["Chronos-2"] = chronos_share(draws, known)
        if args.units:
            row["same in other units"] = np.mean(
                [same_in_other_units(*pair, **options) for pair in pairs]
            )
        counts = Counter(name for names in found for name in names)
        row["narrows' faults"] = ", ".join(f"{name} {n}" for name, n in counts.most_common())
        rows[family] = row
        for number, names in enumerate(found):
            if names or args.sheet_all:
                panels.append((f"{family} {number}: {', '.join(names) or 'right'}", *pairs[number]))
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("family")
    name = "forecast_families_untrained" if args.no_train else "forecast_families"
    report(name, table)
    report(f"{name}_summary", summarise(table.select_dtypes("number")))
    if args.sheet:
        save_sheet(args.sheet, panels)


if __name__ == "__main__":
    main()
