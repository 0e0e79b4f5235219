"""Records pandas' exponentially weighted means in fixtures.lua. Run it in the checkout."""

import numpy as np
import pandas as pd

LENGTH, ALPHA, HALFLIFE = 40, 0.3, 20


def numbers(values):
    return "{ " + ", ".join(repr(float(value)) for value in values) + " }"


def main():
    random = np.random.RandomState(1)
    x = pd.Series(random.uniform(5, 50, LENGTH).round(2))
    seconds = random.choice([0, 1, 2, 7, 60, 3600], LENGTH).cumsum()
    times = pd.to_datetime(seconds, unit="s")
    by_time = x.ewm(halflife=pd.Timedelta(seconds=HALFLIFE), times=times)
    columns = x.to_numpy().reshape(-1, 4)
    records = {
        "x": x,
        "seconds": seconds,
        "adjusted": x.ewm(alpha=ALPHA, adjust=True).mean(),
        "unadjusted": x.ewm(alpha=ALPHA, adjust=False).mean(),
        "by_time": by_time.mean(),
        "sums_of_4_columns": pd.DataFrame(columns).ewm(alpha=ALPHA).sum().to_numpy().ravel(),
    }
    with open("spec/scan/fixtures.lua", "w", encoding="ascii") as out:
        out.write(f"-- Written by write_fixtures.py, with pandas {pd.__version__}.\n")
        out.write("-- luacheck: no max line length\n-- stylua: ignore\nreturn {\n")
        out.write(f"  alpha = {ALPHA},\n  halflife = {HALFLIFE},\n")
        for name, values in records.items():
            out.write(f"  {name} = {numbers(values)},\n")
        out.write("}\n")


if __name__ == "__main__":
    main()
