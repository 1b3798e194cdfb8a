import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnscore.core.logs.masking import blanked, masked, secrets_in

quick = settings(derandomize=True, max_examples=60, deadline=None)


def mask(typed, other=None, asked=""):
    return masked(typed if other is None else other, secrets_in(typed, asked))


TYPED = {
    "My number is 13800138000.": "My number is [PHONE].",
    "我的手机是+86 138-0013-8000，订单号20261221000123": "我的手机是[PHONE]，订单号20261221000123",
    "帮我查订单，１３８００１３８０００": "帮我查订单，[PHONE]",
    "order 12345678 13800138000": "order 12345678 [PHONE]",
    "13800138000 13900139000": "[PHONE] [PHONE]",
    "Call (415) 555-0132 or +44 20 7946 0958": "Call [PHONE] or [PHONE]",
    "415.555.0132, +1 (415) 555-0199": "[PHONE], [PHONE]",
    "call me back on 4155550132 24 hours a day": "call me back on [PHONE] 24 hours a day",
    "座机010-62345678，手機0912-345-678": "座机[PHONE]，手機[PHONE]",
    "13800138000，13900139000,13700137000": "[PHONE]，[PHONE],[PHONE]",
    "加我vx13800138000": "加我vx[PHONE]",
    "我的订单是13800138000这个手机号下的": "我的订单是[PHONE]这个手机号下的",
    "tel13800138000": "tel[PHONE]",
    "邮箱是Li.Wei+shop@example.com.cn谢谢": "邮箱是[EMAIL]谢谢",
    "Write to o'neil@example.org.": "Write to [EMAIL].",
    "身份证11010519491231002X，卡号6222021234567890123": "身份证[ID]，卡号[CARD]",
    "110105194912310021和110105 19491231 002x": "[ID]和[ID]",
    "SSN 078-05-1120, A123456789, A123456(3)": "SSN [ID], [ID], [ID]",
    "my passport is E12345678": "my passport is [ID]",
    "It was 4111 1111 1111 1111 12/28, or 378282246310005": "It was [CARD] 12/28, or [CARD]",
    "5555-5555-5555-4444": "[CARD]",
}
LEFT_ALONE = [
    *("Order 20261221000123 cost $1,299.00", "My order number is 13800138000", "订单号：13800138000", "#13800138000"),
    *(
        "13800138000是我的订单号",
        "ORD-13800138000",
        "SF1380013800012",
        "order 112-4155550-1320001",
        "一共13800138000元",
    ),
    *("Call me on 2026-12-21 at 14:05", "这个手机12999.00元", "the phone costs 1500000", "运单号 4111111111111111"),
    *(
        "1797833100000",
        "202612211405001234",
        "I have 12345678 points",
        "2 @ 19.99",
        "手机订单号 20261221001",
        "4155550132",
    ),
]


@pytest.mark.parametrize("typed", TYPED)
def test_what_users_type_is_masked(typed):
    assert mask(typed) == TYPED[typed]


@pytest.mark.parametrize("typed", LEFT_ALONE)
def test_order_numbers_prices_and_dates_are_left_alone(typed):
    assert mask(typed) == typed


def test_a_bare_number_is_what_the_bot_asked_for():
    assert mask("4155550132", asked="What is your phone number?") == "[PHONE]"
    assert mask("4155550132", asked="What is your order number?") == "4155550132"


def test_it_recurs_in_any_spelling_and_the_bots_own_numbers_stay():
    echo = {
        "to": 8613800138000,
        "13800138000": ["+86 138 0013 8000", r"\nA@b.com", "u=a%40b.com", "help@b.com 400-820-8820"],
    }
    assert mask("13800138000 a@b.com", echo) == {
        "to": "[PHONE]",
        "[PHONE]": ["[PHONE]", r"\n[EMAIL]", "u=[EMAIL]", "help@b.com 400-820-8820"],
    }
    assert blanked({"q": "4155550132 a@b.com", "n": 7}) == {"q": "[NUMBER] [EMAIL]", "n": 7}


def with_luhn(digits):
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return digits + str(-total % 10)


def spaced(digits, joint):
    head = 3 if len(digits) == 11 else 4
    return joint.join([digits[:head], *re.findall(".{1,4}", digits[head:])])


def shaped(pattern):
    return st.from_regex(re.compile(pattern, re.ASCII), fullmatch=True)


personal = shaped(r"1[3-9]\d{9}") | shaped(r"4\d{14}|62\d{16}").map(with_luhn)
joints = st.sampled_from(["", " ", "-"])
frames = st.sampled_from(["It is {}.", "{}", "是{}，谢谢", "({})", "我的是：{}", "ok\n{}\nthanks"])


@quick
@given(personal, joints, joints, frames, frames)
def test_a_number_goes_from_the_question_and_from_its_echo(digits, joint, other_joint, frame, other_frame):
    typed, echo = frame.format(spaced(digits, joint)), other_frame.format(spaced(digits, other_joint))
    kind = "[PHONE]" if len(digits) == 11 else "[CARD]"
    assert mask(typed, [typed, echo]) == [frame.format(kind), other_frame.format(kind)]


@quick
@given(
    shaped(r"\d{6,20}"),
    st.sampled_from(["Order {}", "order no. {}?", "订单号是{}", "訂單編號 {}", "¥{}", "{}.50元", "${}"]),
)
def test_any_order_number_or_price_stays(digits, frame):
    assert mask(frame.format(digits)) == frame.format(digits)


@quick
@given(st.text("0123456789 -+().@xa电话", max_size=50))
def test_masking_again_changes_nothing(typed):
    secrets = secrets_in(typed)
    assert masked(masked(typed, secrets), secrets) == masked(typed, secrets)


def test_a_word_typed_against_a_number_does_not_hide_it():
    assert secrets_in("13800138000thanks") == secrets_in("13800138000") != set()
