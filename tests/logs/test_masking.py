import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnscore.core.logs.masking import blanked, masked, outline, secrets_in, secrets_of
from turnscore.core.values.cases import ScriptTurn
from turnscore.core.values.evidence import Evidence, Passage, ToolCall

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
    "The card on that order is 5555 5555 5555 4444": "The card on that order is [CARD]",
    "运单号 4111111111111111": "运单号 [CARD]",
    "My phone for this order is 13800138000": "My phone for this order is [PHONE]",
    "The number on my order is 415-555-0132": "The number on my order is [PHONE]",
    "4155550132": "[PHONE]",
    "ring 0171 2345678 or 020 7946 0958": "ring [PHONE] or [PHONE]",
    "收货人17100000456-1234": "收货人[PHONE]-1234",
    "市話0227000456，居留證AB00000012": "市話[PHONE]，居留證[ID]",
    "号码幺三八零零幺三八零零零，谢谢": "号码[PHONE]，谢谢",
    "it's four one five, five five five, oh one three two ok": "it's [PHONE] ok",
    "Pay DE89 3704 0044 0532 0130 00 now": "Pay [IBAN] now",
    "iban gb82west12345698765432.": "iban [IBAN].",
    "1 2 " * 40: "[NUMBER] ",
}
LEFT_ALONE = [
    *("Order 20261221000123 cost $1,299.00", "My order number is 13800138000", "订单号：13800138000", "#13800138000"),
    *(
        "I rang 1-800-555-0199 and 400-820-8820 twice",
        "one or two, 一二三",
        "ORD-13800138000",
        "SF1380013800012",
        "order 112-4155550-1320001",
        "一共13800138000元",
    ),
    *("Call me on 2026-12-21 at 14:05", "这个手机12999.00元", "the phone costs 1500000"),
    *(
        "1797833100000",
        "202612211405001234",
        "I have 12345678 points",
        "2 @ 19.99",
        "手机订单号 20261221001",
        "DE88370400440532013000",
    ),
]


@pytest.mark.parametrize("typed", TYPED)
def test_what_users_type_is_masked(typed):
    assert mask(typed) == TYPED[typed]


@pytest.mark.parametrize("typed", LEFT_ALONE)
def test_order_numbers_prices_and_dates_are_left_alone(typed):
    assert mask(typed) == typed


def test_a_bare_number_is_what_the_bot_asked_for():
    assert mask("5550132", asked="What is your phone number?") == "[PHONE]"
    assert mask("5550132", asked="What is your order number?") == "5550132"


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
    shaped(r"\d{6,13}|9\d{13,19}"),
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


def as_stored(reply, **evidence):
    turn = ScriptTurn("Help", historical_reply=reply, evidence=Evidence(**evidence))
    return masked(turn, secrets_of([turn], {}))


READ_OUT = {
    "I have your number as 415-555-0132.": "I have your number as [PHONE].",
    "Our courier will call you at (415) 555-0132.": "Our courier will call you at [PHONE].",
    "We sent it to jo@example.org. Write to us@shop.example.": "We sent it to [EMAIL]. Write to us@shop.example.",
    "Your contact email is jo@example.org": "Your contact email is [EMAIL]",
    "Is 415-555-0132 still right?": "Is [PHONE] still right?",
    "您预留的手机是13800138000，有问题请拨打010-62345678。": "您预留的手机是[PHONE]，有问题请拨打010-62345678。",
    "The number is 415-555-0132, is that still yours?": "The number is [PHONE], is that still yours?",
    "I'll have our team email jo@example.org": "I'll have our team email [EMAIL]",
    "客服会拨打13800138000": "客服会拨打[PHONE]",
    "Our records show 415-555-0132.": "Our records show [PHONE].",
    "Our courier will ring 415-555-0132 on arrival.": "Our courier will ring [PHONE] on arrival.",
    "The email for this account is jo@example.org": "The email for this account is [EMAIL]",
    "我们查到收件人电话是13800138000": "我们查到收件人电话是[PHONE]",
    "客服查询到该订单的手机号为13800138000": "客服查询到该订单的手机号为[PHONE]",
    "Refunded to 4111 1111 1111 1111.": "Refunded to [CARD].",
}
THE_TEAMS = [
    "To track your order, call 415-555-0100.",
    "Our hotline is +44 20 7946 0958, or email jo@shop.example.",
    "Try 1-800-555-0199 or support@shop.example.",
    "请联系客服13900139000或400-820-8820",
    "The phone number is 415-555-0100.",
    "电话是62345678。",
    "酒店的电话是010-62345678",
    "Your order 4155550132 left on 2026-12-21.",
]


@pytest.mark.parametrize("reply", [*READ_OUT, *THE_TEAMS])
def test_a_customers_number_that_the_bot_reads_out_is_masked_and_the_teams_own_stay(reply):
    assert as_stored(reply).historical_reply == READ_OUT.get(reply, reply)


def test_what_a_tool_looks_up_is_masked_and_what_the_documents_hold_is_not():
    call = ToolCall("find", {"id": 7}, '{"email": "jo@example.org", "phone": "4155550132", "order_id": 4155550177}')
    stored = as_stored("It is 415-555-0100.", tools=(call,), passages=(Passage("Repairs: (415) 555 0100"),))
    assert stored.evidence.tools[0].result == '{"email": "[EMAIL]", "phone": "[PHONE]", "order_id": 4155550177}'
    assert stored.historical_reply == "It is 415-555-0100."


@pytest.mark.parametrize("typed", TYPED)
def test_an_outline_is_the_same_however_a_text_was_masked(typed):
    assert outline(typed) == outline(TYPED[typed]) == outline(blanked(typed))
