"""The `plan` function."""

from posterity.api.keywords import checked
from posterity.api.plan.analysis import Planning
from posterity.api.plan.result import Plan
from posterity.api.recipe import Recipe

PLAN = Planning()


@checked
def plan(
    *,
    baseline: object = None,
    sd: object = None,
    known_sd: bool = False,
    difference: object = None,
    lift: object = None,
    n: int | None = None,
    power: float | None = None,
    false_positive: float | None = None,
    looks: object = 1,
    split: object = None,
    prior: object = None,
    control_prior: object = None,
    lower_is_better: bool = False,
    threshold: float | None = None,
    max_loss: float | None = None,
    margin: float | None = None,
) -> Plan:
    """Find what `compare` will decide about a control and a challenger, or how many units it needs.

    Args:
        baseline: The control's true rate or mean. With several, targets are met at each.
        sd: For a mean, one unit's standard deviation; or the control's and the challenger's.
        known_sd: Whether the analysis knows it, as with `estimate=` and `se=`, or estimates it.
        difference: The true challenger - control: a number, a list, or a design prior for it.
        lift: The same for challenger / control - 1.
        n: The control's size. Without it, the smallest that has the `power` is found.
        power: The chance of shipping to reach, at the first effect or under the design prior; 0.8.
        false_positive: A cap on the chance of shipping when there is no effect. The lowest
            threshold that holds it is found, but none below a `threshold` that is given.
        looks: How many evenly spaced looks there are, or the share of the size at each.
        split: The control's and the challenger's shares of the traffic, written as for `compare`.
        prior: Each arm's prior in the analysis: a name, a distribution or its text.
        control_prior: The control's alone, such as the robust mixture that `borrow` makes.
        lower_is_better: Whether the lower arm wins.
        threshold: The probability that a decision needs; 0.95 unless `max_loss` is given.
        max_loss: The most that a decision may be expected to lose, in the metric's units.
        margin: Arms closer than this, in the metric's units, are equivalent.

    Example:
        >>> print(f"{plan(baseline=0.1, lift=0.1, n=10_000).power:.3f}")
        0.746
    """
    options = {
        "baseline": baseline, "sd": sd, "known_sd": known_sd,
        "difference": difference, "lift": lift, "n": n, "power": power,
        "false_positive": false_positive, "looks": looks, "split": split,
        "prior": prior, "control_prior": control_prior, "lower_is_better": lower_is_better,
        "threshold": threshold, "max_loss": max_loss, "margin": margin,
    }  # fmt: skip
    result: Plan = Recipe.of(PLAN, None, None, {}, options).fit()
    return result
