"""Return levels, joint floods and forecasts on real rivers: `accuracy_floods.py FOLDER`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from real_rivers import River, rivers, show
from scipy import stats

import mlbn_nb as mlbn
from mlbn_nb.floods.forecasts import Forecaster
from mlbn_nb.joint_extremes import at_level


def annual_maxima(table: pd.DataFrame) -> pd.DataFrame:
    """Each year's largest reading, in the years for which a gauge has most of its rows."""
    years = table.groupby(table.index.year if table.index.nlevels == 1 else "year")
    return years.max().where(years.count() >= years.size().to_numpy()[:, None] * 0.5)


def levels(fit: mlbn.RiverFit, table: pd.DataFrame) -> dict[str, float]:
    """Our levels beside those of the annual maxima, at gauges with ten years of them."""
    maxima = annual_maxima(table)
    maxima = maxima.loc[:, maxima.count() >= 10]
    if maxima.empty:
        return {"Years": fit.years}
    ten, hundred = (fit.return_levels(T).loc[maxima.columns] for T in (10, 100))
    samples = (x.dropna() for _, x in maxima.items())
    fits = (stats.genextreme.fit(x, -0.1, loc=x.median(), scale=x.std()) for x in samples)
    gev = np.array([stats.genextreme.isf(0.01, *each) for each in fits])
    return {
        "Years": fit.years,
        "10-year level / 90% quantile of annual maxima": (
            ten["estimate"] / maxima.quantile(0.9)
        ).median(),
        "100-year level / record": (hundred["estimate"] / maxima.max()).median(),
        "100-year intervals that hold the GEV estimate": (
            (hundred["low"] < gev) & (gev < hundred["high"])
        ).mean(),
    }


def chi_error(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The mean difference in tail dependence at the 95% level, over the pairs of gauges."""
    a, b = (mlbn.empirical_tail_dependence(table, 0.95).to_numpy() for table in (first, second))
    return np.nanmean(abs(a - b)[np.triu_indices(len(a), 1)])


def rank_error(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The mean difference in the correlation of ranks, over the pairs of gauges."""
    a, b = (table.rank().corr(min_periods=10).to_numpy() for table in (first, second))
    return np.nanmean(abs(a - b)[np.triu_indices(len(a), 1)])


def dependence(fit: mlbn.RiverFit) -> dict[str, float]:
    """Simulated against observed tail dependence, on the fitted events and on others."""
    events = fit.events
    seen, unseen = (events.iloc[k::2] for k in (0, 1))
    varied = (seen.nunique() > 1) & (unseen.nunique() > 1)
    seen, unseen = seen.loc[:, varied], unseen.loc[:, varied]
    half = mlbn.learn_tree(seen)
    return {
        "Events": len(events),
        "Fitted events": chi_error(fit.sample(100_000, rng=0), events),
        "Unseen half": chi_error(half.sample(100_000, rng=0), unseen),
        "Unseen half, by the seen half's own values": chi_error(seen, unseen),
        "Unseen half, by the river without storms": chi_error(
            half.network.sample(100_000, rng=0), unseen
        ),
        "Rank correlation, unseen half": rank_error(half.sample(20_000, rng=0), unseen),
        "The same, by the seen half's own values": rank_error(seen, unseen),
    }


def rare_dependence(fit: mlbn.RiverFit) -> dict[str, float]:
    """The mean share of common floods at high levels. Each half predicts the other."""
    events, found = fit.events, {"Fading": fit.fading}
    if len(events) < 400:
        return found
    halves = events[: len(events) // 2], events[len(events) // 2 :]
    fits = [mlbn.learn_tree(half.loc[:, half.nunique() > 1]) for half in halves]
    for level in 0.98, 0.99:
        rows = []
        for half, unseen in zip(fits, halves[::-1], strict=True):
            both = [g for g in half.events if unseen[g].nunique() > 1]
            seen = mlbn.empirical_tail_dependence(unseen[both], level)
            model = half.tail_dependence(level), half.tail_dependence().map(at_level, level=level)
            known = seen.notna().to_numpy() & ~np.eye(len(both), dtype=bool)
            rows.append([chi.loc[both, both].to_numpy()[known].mean() for chi in (seen, *model)])
        names = (f"{name} at {level}" for name in ("Unseen", "Model", "Without fading"))
        found |= dict(zip(names, np.mean(rows, axis=0), strict=True))
    return found


def regression(logs: pd.DataFrame, gauge: str, event: pd.Series) -> np.ndarray:
    """The 5%, 50% and 95% quantiles from least squares on the five most correlated gauges."""
    near = logs.corrwith(logs[gauge])[event.dropna().index].drop(gauge).nlargest(5).index.tolist()
    while len(rows := logs[[*near, gauge]].dropna()) < 20 and near:
        near.pop()
    X, x = np.c_[np.ones(len(rows)), rows[near]], np.r_[1, event[near]]
    slopes, free = np.linalg.lstsq(X, rows[gauge])[0], len(rows) - len(x)
    variance = (
        ((rows[gauge] - X @ slopes) ** 2).sum() / free * (1 + x @ np.linalg.pinv(X.T @ X) @ x)
    )
    return x @ slopes + np.sqrt(variance) * stats.t.ppf([0.05, 0.5, 0.95], free)


def forecasts(events: pd.DataFrame) -> dict[str, float]:
    """Hide gauges in the largest floods, which neither method has seen. Scores are on logs."""
    largest = np.argsort(-events.rank(pct=True).mean(axis=1).to_numpy())[
        : min(15, len(events) // 10)
    ]
    past, floods = events[~np.isin(range(len(events)), largest)], events.iloc[largest]
    fit, floor = mlbn.learn_tree(past), events[events > 0].min() / 2
    logs, ours, theirs, read = np.log(past.clip(floor, axis=1)), [], [], []
    for k, i in np.random.default_rng(1).permutation(np.argwhere(floods > 0.001))[:300]:
        gauge, event = events.columns[i], floods.iloc[k]
        ours.append(np.log(fit.explain(event.drop(gauge), n=1).forecast(gauge).clip(floor[gauge])))
        theirs.append(regression(logs, gauge, np.log(event.clip(floor))))
        read.append(np.log(event[gauge]))
    found = {}
    for name, quantiles in ("ours", ours), ("regression", theirs):
        low, middle, high = np.transpose(quantiles)
        miss = (low - read).clip(0) + (read - high).clip(0)
        found[f"Covered, {name}"] = np.mean(miss == 0)
        found[f"Interval score, {name}"] = np.mean(high - low + 20 * miss)
        found[f"Median factor off, {name}"] = np.exp(np.median(abs(middle - read)))
    return dict(sorted(found.items()))


def record_forecasts(events: pd.DataFrame) -> pd.DataFrame:
    """Each gauge in its own largest flood and in its closest neighbour's, which were left out."""
    floor, rows = events[events > 0].min() / 2, []
    logs, values = np.log(events.clip(floor, axis=1)), events.to_numpy()
    for i, gauge in enumerate(events):
        neighbour = logs.corrwith(logs[gauge]).drop(gauge).idxmax()
        for whose, picker in ("Its own record", gauge), ("Its neighbour's record", neighbour):
            k = events[picker].where(events[gauge].notna()).argmax()
            forecaster = Forecaster(np.delete(values, k, axis=0).T)
            ours = forecaster.quantiles(i, values[k], np.array([0.05, 0.5, 0.95]))
            theirs = regression(logs.iloc[np.arange(len(logs)) != k], gauge, logs.iloc[k])
            for method, found in ("ours", np.log(ours.clip(floor[gauge]))), ("regression", theirs):
                error = logs[gauge].iloc[k] - found
                rows.append((f"{whose}, {method}", error[0] < -1e-9, error[1] > 0, error[2] > 0))
    return pd.DataFrame(rows, columns=["Flood", "Below", "Above the median", "Above"])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    real = rivers(folder)
    for file in folder.rglob("danube.rda"):
        danube = mlbn.load_danube(file.parent, download=False)
        real.append(River("danube, daily", danube.daily, danube.river))
    fits = {river.name: mlbn.learn_tree(river.table, progress=False) for river in real}
    show(pd.DataFrame({river.name: levels(fits[river.name], river.table) for river in real}).T)
    show(pd.DataFrame({name: dependence(fit) for name, fit in fits.items()}).T)
    show(pd.DataFrame({name: rare_dependence(fit) for name, fit in fits.items()}).T)
    show(pd.DataFrame({name: forecasts(fit.events) for name, fit in fits.items()}).T)
    records = pd.concat(record_forecasts(fit.events) for fit in fits.values()).groupby("Flood")
    show(records.mean().assign(Gauges=records.size()))
