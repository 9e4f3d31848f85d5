"""Find a short round trip through 34 cities by simulated annealing."""

import argparse
from pathlib import Path

from scratchml import datasets, plots, tsp

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", metavar="DIR", type=Path, default="output", help="for the plot")
args = parser.parse_args()
args.out.mkdir(parents=True, exist_ok=True)

tour = tsp.solve(datasets.load_cities(), seed=args.seed)
print(" -> ".join([*tour.names, tour.names[0]]))
print(f"{tour.length:,.1f} km")

plots.route(tour, args.out / "city_route.png")
print(f"The plot is in {args.out}/")
