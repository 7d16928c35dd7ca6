"""Every reading of a list of rules agrees with pricing them one by one."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fpgasec.model.arithmetic import hindrance_of, in_effect, linear_stages, value_of
from fpgasec.model.fragments import parse_rule
from fpgasec.model.load import design_from_text
from fpgasec.model.pricing import price

DESIGN = design_from_text("slot S  module M in S  event evInit { M }")
HINDERING = ["cost any += 3", "cost any *= 2", "cost any *= 5", "success any *= 0.5", "deny any"]


def rule_lists(texts):
    rules = st.sampled_from([parse_rule(DESIGN, text) for text in texts]).map(replace)
    return st.lists(rules, min_size=1, max_size=6)


@given(rule_lists([*HINDERING[:-1], "cost any = 7", "success any = 0.25"]), st.data())
def test_a_price_is_linear_in_one_rule(rules, data):
    varied = data.draw(st.sampled_from(rules))
    *_, (constant, factor) = linear_stages(rules, varied)
    assert getattr(price(DESIGN, rules, {varied: 0.3}), varied.verb)[0] == pytest.approx(
        constant + factor * 0.3
    )
    assert (
        value_of(in_effect(rules, varied.verb), varied.verb) == getattr(price(DESIGN, rules), varied.verb)[0]
    )


@given(rule_lists(HINDERING))
def test_a_hindrance_sums_up_mitigations_in_any_order(rules):
    own = parse_rule(DESIGN, "cost any = 7")
    prices = price(DESIGN, [own, *sorted(rules, key=lambda rule: rule.operator == "+=")])
    factor, addend, share = hindrance_of(rules)
    assert (7 * factor + addend, share) == (prices.cost[0], 0 if prices.denied[0] else prices.success[0])
