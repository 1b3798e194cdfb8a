import csv
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnscore.core.judging.key_content import coverage, judge
from turnscore.core.judging.key_content.passages import low_cause
from turnscore.core.judging.key_content.quantities import quantities
from turnscore.core.paths import ROOT
from turnscore.core.values.evidence import Evidence, Passage
from turnscore.core.values.failures import Cause
from turnscore.core.values.language import language_of
from turnscore.core.values.scores import Grade, Thresholds
from turnscore.core.values.sessions import Transcript, Turn

# Model-written and model-labelled.
ANSWERS = list(csv.DictReader(Path(__file__).with_name("shop_answers.csv").read_text("utf-8").splitlines()))
PIECES = (
    "7 17 0 . , : - | 七 十 两 万 点 半 天 月 不 可以 退貨 吗 。 not no yes if one hundred and may pm $ % days é ß İ 😀"
)
TEXTS = st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]), max_size=12).map("".join) | st.text(max_size=20)
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def grade(question, expected, reply, **thresholds):
    return judge(Transcript((Turn(question, reply, expected),)), Thresholds(**thresholds)).session


@pytest.mark.parametrize("row", ANSWERS, ids=range(len(ANSWERS)))
def test_shop_answers(row):
    assert grade(row["question"], row["ground_truth"], row["historical_reply"]).score == int(row["score"])


@pytest.mark.parametrize(
    ("question", "expected", "reply", "reason"),
    [
        ("Cards?", "Visa, Amex", "Visa.", "Key content covered: 50%. Missing: Amex."),
        ("How long?", "7 days", "17 days", "Expected 7 days, but the reply says 17 days."),
        ("Do you deliver?", "Yes", "No.", "Reversed: the expected answer is yes, and the reply says no."),
        ("Prices?", "Tea $2, coffee $3", "Tea $3, coffee $2", "Wrong number: $2 and $3 have changed places."),
        (
            "Is it waterproof?",
            "It is not waterproof",
            "Sure, pay by card.",
            "Key content covered: 0%. Missing: It is not waterproof.",
        ),
        ("Where?", "Oslo", " ", "The reply is empty."),
        ("Where?", "Oslo", "I don't know.", "The reply declines to answer."),
        ("几天发货？", "七天", "15天", "应为 七天，回复却是 15天。"),
        ("怎麼付款？", "轉帳、現金", "請轉帳", "關鍵內容涵蓋 50%。缺少或未說全：現金。"),
        (
            "退货运费谁出？",
            "质量问题商家承担，其他原因买家承担。",
            "质量问题商家承担。",
            "关键内容覆盖 71%。缺少或未说全：其他原因买家承担。",
        ),
        (
            "能退货吗",
            "签收后7天内可无理由退货，需保持包装完好",
            "可以无理由退货",
            "关键内容覆盖 24%。缺少或未说全：签收后7天内可无理由退货、7天、需保持包装完好。",
        ),
        (
            "退货政策",
            "定制商品支持退货",
            "您好，定制商品不支持退货",
            "意思相反：回复说“定制商品不支持退货”，与预期答案不符。",
        ),
    ],
)
def test_reasons_are_in_the_language_of_the_conversation(question, expected, reply, reason):
    assert grade(question, expected, reply).reason == reason


@pytest.mark.parametrize(
    ("expected", "right", "swapped"),
    [
        ("省内2天，省外5天", "省外五天，省内两天", "省内5天，省外2天"),
        ("整机保修一年，电池保修六个月", "电池保修半年，整机保修12个月", "整機保固六個月，電池保固一年"),
        ("300M每月89元，1000M每月159元", "1000M每月159元，300M每月89元", "300M每月159元，1000M每月89元"),
        ("满300减50", "立减50元，需满300元", "满50减300"),
        ("标准3-5天，加急1天", "加急1天，3至5天是标准", "标准1天，加急3-5天"),
        ("Tea is $2 and coffee is $3", "$3 for coffee, $2 for tea", "$2 for coffee and $3 for tea"),
    ],
)
def test_numbers_may_change_order_but_not_places(expected, right, swapped):
    assert (grade("", expected, right).score, grade("", expected, swapped).score) == (2, 0)


@pytest.mark.parametrize(
    ("expected", "reply", "score"),
    [
        ("5.", "7", 0),
        ("5.", "5", 2),
        ("1.", "7", 0),
        ("12", "12.", 2),
        ("30", "30. After that it is too late.", 2),
        ("[1]", "不", 0),
        ("2", "1. Open the app\n2. Sign in", 0),
        ("1. Open the app\n2. Sign in", "Open the app and sign in", 2),
    ],
)
def test_a_number_is_dropped_only_where_it_numbers_a_list(expected, reply, score):
    assert grade("How many?", expected, reply).score == score


@pytest.mark.parametrize(("one", "other"), [("否", "不可以"), ("不行", "不能")])
def test_a_bare_no_is_any_other_no(one, other):
    pairs = (one, other), (other, one), (one, "可以"), ("可以", one)
    assert [grade("能退吗", *pair).score for pair in pairs] == [2, 2, 0, 0]


def test_a_loose_paraphrase_still_passes():
    reply = "打开“我的订单”，点“修改地址”就行，已经发货的就不能改了"
    assert grade("怎么修改收货地址", "进入我的订单，点击修改地址，发货后无法修改", reply).score >= 1


def test_the_session_takes_the_lowest_scored_reply():
    turns = (Turn("Hi", "Hello"), Turn("Where?", "Oslo", "Oslo"), Turn("Cards?", "Visa", "Visa, Amex"))
    verdict = judge(Transcript(turns), Thresholds())
    assert [reply.score for reply in verdict.replies] == [None, 2, 1]
    assert verdict.session == Grade(1, f"Turn 3 scores lowest. {verdict.replies[2].reason}")


@pytest.mark.parametrize("expected", [None, "", " ", " | "])
def test_no_expected_answer_is_a_failure(expected):
    verdict = judge(Transcript((Turn("Hi", "Hello", expected),)), Thresholds())
    assert (verdict.failure.cause, verdict.session.score) == (Cause.NO_EXPECTED, None)


def test_thresholds_decide_the_score():
    assert grade("Cards?", "Visa, Amex", "Visa", usable=0.5, basic=0.3).score == 2
    assert grade("Cards?", "Visa, Amex", "Visa", basic=0.6).score == 0


@seeded
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gets_the_score_of_its_coverage(question, expected, reply):
    share = coverage(question, expected, reply)
    assert 0 <= share <= 1
    assert grade(question, expected, reply).score in (None, (share >= 0.5) + (share >= 0.8))


@seeded
@given(st.integers(1, 9999))
def test_chinese_numerals_are_read(number):
    digits = zip(f"{number:04}", ["千", "百", "十", ""], strict=True)
    spelt = "".join("零一二三四五六七八九"[int(digit)] + (scale if int(digit) else "") for digit, scale in digits)
    assert [found.value for found in quantities(spelt.strip("零").replace("零零", "零") + "元")] == [number]


@pytest.mark.parametrize("text", ["一般", "等一下", "十分抱歉", "千万别", "万一", "快一点", "you may go", "someone"])
def test_wording_is_no_number(text):
    assert quantities(text) == []


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("", "en"),
        ("The shop is called 小米 and it opens at nine", "en"),
        ("iPhone 15 Pro Max 有货吗", "zh-CN"),
        ("台北的後台在哪裡", "zh-TW"),
    ],
)
def test_language_of(text, language):
    assert language_of(text) == language


def test_english_never_loads_opencc():
    script = (
        "import sys; from turnscore.core.judging.key_content import coverage;"
        "from turnscore.core.values.language import language_of;"
        "coverage('Où?', 'café', 'Café'); language_of('café'); sys.exit('opencc' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 0


TABLE = "| Plan | Price |\n| --- | --- |\n| Lite | $4 |\n| Max | $11 |"


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("-20 degrees", "Set it to minus 20°C.", "Set it to 20 degrees."),
        ("零下18度", "温度为-18℃", "温度为18度"),
        ("4°C", "Keep it at 4C.", "Keep it at −4°C."),
        ("4°C", "4 degrees Celsius", "4°F"),
        ("-$15", "The balance is $-15.", "The balance is $15."),
        ("3天-5天", "3到5天", "3到5周"),
        ("5 days", "-5 days by post\n-by van too", "5 weeks"),
        ("23 kg", "23 kilos (50 lb)", "23 lb"),
        ("10 miles", "10 mi", "10 km"),
        ("5 ft 6 in", "5 feet 6 inches", "5 feet 7 inches"),
        ("5 GB", "5 gigabytes", "5MB"),
        ("500 mg", "0.5 g", "500 g"),
        ("£30", "30 pounds", "€30"),
        ("50元", "¥50", "50美元"),
        ("NT$100", "100元", "100日元"),
        ("5 business days", "five days", "5 calendar days"),
        ("$2,500", "$2.5k", "$2.5m"),
        ("$0.20", "20 cents", "$20"),
        ("$3 million", "USD 3m", "$3bn"),
        ("0.5元", "五毛", "5元"),
        ("3千万", "3000万", "3千"),
        ("1万5000元", "1万5元", "5000元"),
        ("3千5百元", "3500元", "500元"),
        ("1万亿", "10000亿", "1万"),
        ("100万", "保额100万24小时生效", "100万5000元"),
        ("一年半", "18个月", "一年"),
        ("7天", "7天半价", "7天半"),
        ("100元", "满100元半日达", "100.5元"),
        ("2年", "保修2年半导体部件除外", "2年半"),
        ("85折", "8.5折", "8折"),
        ("5 mg", "Take it with food.5 mg is enough.", ".5 mg"),
        ("$0.99", "$.99", "$99"),
        ("晚上12点", "24:00", "中午12点"),
        ("12点", "晚上12点", "11点"),
        ("中午11点", "11:00", "23:00"),
        ("9:30 am", "9.30am", "9.30 pm"),
        ("5" * 28 + "1", "No. " + "5" * 28 + "1", "5" * 28 + "2"),
        ("90 minutes", "1 hour 30 minutes", "1 hour 20 minutes"),
        ("2.5 hours", "two and a half hours", "two hours"),
        ("12", "a dozen", "two dozen"),
        ("12:00", "noon", "midnight"),
        ("at least 21 years old", "Drivers must be 21 years or older.", "Drivers must be under 21 years old."),
        ("over 60", "If you are under 60, you cannot join.", "People aged 60 or younger."),
        ("no more than 3 bags", "up to 3 bags", "more than 3 bags"),
        ("before 5 pm", "by 17:00", "after 5 pm"),
        ("60岁以上", "年满60岁", "60岁以下"),
        ("不超过20公斤", "20公斤以内", "至少20公斤"),
        ("$10 per month", "It is $10 a month.", "It is $10 per year."),
        ("每月89元", "89元/月", "每年89元"),
        ("shop.example.de", "See shop.example.de.", "shop.example.fr"),
        ("C14", "Go to gate c-14.", "Go to gate D14."),
        ("C14", "登机口是C14。", "Go to gate C141, or 14."),
        ("seat 12A", "Seat 12a", "Seat 12B"),
        ("Use code SAVE20 at checkout", "At checkout, enter the code save20.", "Use code SAVE25 at checkout"),
        ("ORD-1234", "ORD 1234", "INV-1234"),
        ("iPhone 15", "iPhone15", "iPhone14"),
        ("2.1.3", "It is 2.1.3.", "It is 2.1.30"),
        ("https://a.example.com/pay", "See [this](http://www.a.example.com/pay/).", "https://a.example.org/pay"),
        ("example.com/pay", "请访问https://example.com/pay。", "example.com/pay/old"),
        ("help@shop.example", "Write to Help@Shop.example.", "Write to shop@help.example."),
        ("202-555-0147", "Call (202) 555 0147.", "Call (202) 555 0148."),
        ("+1 202 555 0147", "202.555.0147", "555-202-0147"),
        ("010-12345678", "+86 10 1234 5678", "021-12345678"),
        ("13800138000", "+86 138-0013-8000", "138 0013 8001"),
        (TABLE, "Lite is $4 and Max is $11.", "Each plan has its price."),
        (TABLE, TABLE, "Lite is $11 and Max is $4."),
        ("Plan | Price\n--- | ---\nLite | $4", "Lite: $4", "Price"),
    ],
)
def test_a_quantity_is_its_value_sign_unit_and_bound_and_an_identifier_is_whole(expected, right, wrong):
    assert (grade("", expected, right).score, grade("", expected, wrong).score) == (2, 0)


REFUND = "Refunds are sent to the original payment card after inspection"


@pytest.mark.parametrize(
    ("question", "expected", "right", "wrong"),
    [
        ("How long is the cover?", "4 years", "Four years from the day you buy it.", "Please read section 4 first."),
        ("How long is the cover?", "4 years", "48 months", "It is 4."),
        ("How many years is the cover?", "4 years", "It is 4.", "The hub has 4 USB ports."),
        ("How many years is the cover?", "4 years", "4", "Please read section 4."),
        ("质保几年？", "4年", "4", "请看手册第4步。"),
        ("How much is a key?", "$4.50", "It is 4.5.", "We have 4.5 stars."),
        ("How long does it run?", "10 hours", "For about ten hours.", "It has a 10-core chip."),
        ("When will it come?", "2 to 4 business days", "In 2-4 working days.", "In 2 to 4 business weeks."),
        ("How many ports?", "3", "It has 3 ports.", "It has 4 ports."),
    ],
)
def test_a_quantity_needs_its_unit_unless_the_question_gave_it(question, expected, right, wrong):
    assert (grade(question, expected, right).score, grade(question, expected, wrong).score) == (2, 0)


@pytest.mark.parametrize(
    ("question", "expected", "right", "wrong"),
    [
        ("安装费谁出？", "上门安装费由卖家承担", "如需上门，安装费由商家承担。", "上门安装费由买家承担。"),
        (
            "Who pays?",
            "The seller pays for return postage",
            "Return postage is paid by the seller.",
            "The buyer pays for return postage.",
        ),
        (
            "Does the buyer or the seller pay?",
            "The seller pays the postage",
            "The seller pays for postage.",
            "The buyer pays the postage.",
        ),
        (
            "Where does it go?",
            REFUND,
            "After inspection, we send the refund to the original payment card.",
            REFUND.replace("after", "before"),
        ),
        ("何时扣款？", "发货后扣款", "我们会在发货之后扣款。", "发货前扣款。"),
        (
            "Which key?",
            "Hold the red button",
            "Just hold the red button down.",
            "Please hold the green button for a while.",
        ),
        ("Who sings it?", "Ada Brightwater", "It is sung by Ada Brightwater.", "It is sung by Ada Stonefield."),
        ("在哪里办理？", "到朝阳区服务中心办理", "请到朝阳区服务中心。", "请到海淀区服务中心办理。"),
        (
            "How do I pay?",
            "Open Settings. Choose Billing and add a card.",
            "Open Settings, choose Billing, then add a card.",
            "Open Settings. Choose Privacy and add a card.",
        ),
    ],
)
def test_the_expected_sentence_with_a_word_swapped_is_no_match(question, expected, right, wrong):
    assert (grade(question, expected, right).score, grade(question, expected, wrong).score) == (2, 0)


@pytest.mark.parametrize(
    ("question", "expected", "right", "wrong"),
    [
        ("酒店有泳池吗？", "没有泳池", "没有。", "这个我还不会。"),
        ("酒店有泳池吗？", "没有泳池", "抱歉，我们没有泳池。", "我不确定，帮不了您。"),
        ("Do you have a pool?", "There is no pool", "No.", "I do not know."),
        ("Do you have a pool?", "There is no pool", "I'm afraid not.", "I can't do that yet."),
        ("Do you have a pool?", "There is no pool", "We don't have a pool.", "I have no idea."),
        ("Do you have a pool?", "No", "No, sorry.", "I don't know if we have a pool."),
        ("Do you have a pool?", "No", "We have no pool.", "I have no information about a pool."),
        ("Tell me about parking", "There is no parking", "We have no parking.", "I do not know about parking."),
    ],
)
def test_not_knowing_is_no_denial(question, expected, right, wrong):
    assert (grade(question, expected, right).score, grade(question, expected, wrong).score) == (2, 0)


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("12,49 €", "It costs €12.49.", "It costs 49 €, or 12 € used."),
        ("€12.49", "12,49 €", "12,94 €"),
        ("1.234,50 €", "€1,234.50", "1.234 €"),
        ("40 000 km", "Every 40,000 km.", "Every 40 km."),
        ("40 km", "After 40 km.", "After 40\u202f000 km."),
        ("10", "Sizes 8,10,12", "8,10"),
        ("version 3.10", "You need version 3.10.", "You need version 3.1."),
        ("3.1", "v3.1", "3.10"),
        ("v2.1.3", "Version 2.1.3", "Version 2.1.4"),
        ("2.1", "It is 2.1.", "It is 2.1.3."),
        ("Write to returns@shop.example", "Write to Returns@shop.example.", "Write to sales@shop.example."),
        ("ann.lee@shop.example", "邮箱是ann.lee@shop.example。", "lee@shop.example"),
        ("o'neil@shop.example", "Ask O'Neil@shop.example", "Ask neil@shop.example"),
        ("help@shop.com", "help@shop.com", "help@shop.com.cn"),
    ],
)
def test_numbers_versions_and_addresses_are_read_whole(expected, right, wrong):
    assert (grade("", expected, right).score, grade("", expected, wrong).score) == (2, 0)


def test_an_answer_buried_in_other_text_is_a_1():
    def score(reply, *passages):
        turn = Turn("How long is the cover?", reply, "4 years", evidence=Evidence(tuple(map(Passage, passages))))
        return judge(Transcript((turn,)), Thresholds()).session.score

    answer = "The cover lasts 4 years."
    other = "Parcels leave our northern depot each weekday morning, packed in recycled card with paper tape. " * 3
    assert [score(answer, answer, other), score(f"{other} {answer}")] == [2, 2]
    assert [score(f"{other}\n{answer}", answer, other), score(f"{other * 4} {answer}")] == [1, 1]


def test_part_of_the_answer_in_a_reply_about_something_else_is_a_0():
    asked = "这家工厂的老板以前做什么工作？", "篮球运动员"
    assert grade(*asked, "老板以前的工作是运动员。").score == 1
    assert grade(*asked, "厂区东侧去年新建了食堂、宿舍楼和一座运动员之家。").score == 0


@pytest.mark.parametrize(
    ("passage", "cause"), [("It has a 10-core chip.", "not_retrieved"), ("It runs for 10 hours.", "answered_wrongly")]
)
def test_a_passage_holds_a_quantity_only_with_its_unit(passage, cause):
    assert (
        low_cause(Turn("How long does it run?", "A day.", "10 hours", evidence=Evidence((Passage(passage),)))) == cause
    )
