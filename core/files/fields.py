"""What a column can hold, and the headers that people give it."""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache

from turnscore.core.values.i18n import Message


class Field(StrEnum):
    SESSION_ID = "session_id"
    TURN = "turn"
    TIME = "time"
    QUESTION = "question"
    EXPECTED = "expected"
    HISTORICAL_REPLY = "historical_reply"
    TAGS = "tags"
    PASSAGES = "passages"
    TOOL_CALLS = "tool_calls"
    HANDED_OVER = "handed_over"
    CHECKS = "checks"
    SESSION_CHECKS = "session_checks"
    MUST_PASS = "must_pass"
    SOURCE_FILE = "source_file"
    SOURCE_QUOTE = "source_quote"
    SCENARIO = "scenario"
    OUTCOME = "outcome"
    PERSONA = "persona"
    SPEAKER = "speaker"
    TEXT = "text"
    ENABLED = "enabled"
    FLAKY = "flaky"
    SCORE = "score"
    REASON = "reason"
    SESSION_SCORE = "session_score"
    CASE = "case"  # keeps apart cases that share a session ID

    @property
    def label(self) -> Message:
        return LABELS[self]


LABELS = {
    Field.SESSION_ID: Message("Session ID"),
    Field.TURN: Message("Turn number"),
    Field.TIME: Message("Time"),
    Field.QUESTION: Message("Question"),
    Field.EXPECTED: Message("Expected answer"),
    Field.HISTORICAL_REPLY: Message("Historical reply"),
    Field.TAGS: Message("Tags"),
    Field.PASSAGES: Message("Passages"),
    Field.TOOL_CALLS: Message("Tool calls"),
    Field.HANDED_OVER: Message("Handed over"),
    Field.CHECKS: Message("Checks"),
    Field.SESSION_CHECKS: Message("Checks on the session"),
    Field.MUST_PASS: Message("Must pass"),
    Field.SOURCE_FILE: Message("Source file"),
    Field.SOURCE_QUOTE: Message("Quote"),
    Field.SCENARIO: Message("Scenario"),
    Field.OUTCOME: Message("Expected outcome"),
    Field.PERSONA: Message("Persona"),
    Field.SPEAKER: Message("Speaker"),
    Field.TEXT: Message("Message text"),
    Field.ENABLED: Message("Enabled"),
    Field.FLAKY: Message("Flaky"),
    Field.SCORE: Message("Person's score for the reply"),
    Field.REASON: Message("Person's reason"),
    Field.SESSION_SCORE: Message("Person's score for the session"),
    Field.CASE: Message("Case number"),
}

# In `plain` form, the likeliest first. People's scores have none: only the user maps them.
HEADERS = {
    Field.SESSION_ID: """sessionid 会话id 會話id conversationid dialogueid dialogid chatid callid threadid convid
        对话id 對話id 通话id 通話id 会话编号 會話編號 对话编号 對話編號 通话编号 通話編號 session 会话 會話""",
    Field.TURN: """turn turnnumber turnno turnid turnindex round 轮次 輪次 对话轮次 對話輪次 轮 輪 轮数 輪數 回合""",
    Field.TIME: """timestamp time datetime createdat createtime createdtime created starttime startedat sentat ts 时间
        時間 时间戳 時間戳 创建时间 建立時間 創建時間 发送时间 發送時間 消息时间 訊息時間 对话时间 對話時間 会话时间
        會話時間 提问时间 提問時間 开始时间 開始時間 通话时间 通話時間 日期时间 日期時間 date day 日期""",
    Field.QUESTION: """question 问题 問題 用户问题 用戶問題 使用者問題 客户问题 客戶問題 测试问题 測試問題 标准问题
        標準問題 标准问 问题内容 問題內容 提问 提問 用户提问 用戶提問 使用者提問 用户输入 用戶輸入 使用者輸入 问句 問句
        questions userquestion testquestion questiontext query userquery userinput usermessage question1 input prompt
        inputs queries prompts instruction utterance 输入 輸入 题目 題目 user customer human
        用户 用戶 使用者 客户 客戶 q 问 問""",
    Field.EXPECTED: """groundtruth expected expectedanswer 预期答案 預期答案 期望答案 标准答案 標準答案 参考答案
        參考答案 正确答案 正確答案 预期回复 預期回覆 预期回答 預期回答 預期回應 期望回复 期望回覆 expectedoutput
        expectedresponse expectedreply referenceanswer goldanswer correctanswer groundtruths ideal answer answers
        答案 回答 reference references
        referenceanswers expectedanswers target targets a 答 expectedresult expectedresults expectedtext
        expectedbotresponse expectedbotreply expectedkeypoints expectedpoints expectedfacts 预期答复 預期答覆 期望回答
        预期输出 預期輸出 期望输出 期望輸出 预期要点 預期要點""",
    Field.HISTORICAL_REPLY: """historicalreply 历史回复 歷史回覆 歷史回復 历史回答 歷史回答 机器人回复 機器人回覆
        機器人回復 机器人回答 機器人回答 实际回复 實際回覆 实际回答 實際回答 實際回應 模型回答 模型回复 模型回覆
        客服回复 客服回覆 botreply botresponse botanswer actualoutput actualanswer actualresponse bot assistant
        reply response 回复 回覆 机器人 機器人 responses replies provideroutput output outputs""",
    Field.TAGS: "tags tag 标签 標籤 category 分类 分類 类别 類別 问题分类 問題分類",
    Field.PASSAGES: """passages retrievedcontexts retrievalcontext contexts retrievedcontext retrievedpassages
        retrievedchunks retrieveddocuments 检索内容 檢索內容 检索片段 檢索片段 检索结果 檢索結果 召回内容 召回內容""",
    Field.TOOL_CALLS: "toolcalls toolscalled functioncalls 工具调用 工具呼叫 工具調用",
    Field.HANDED_OVER: """handedover handover handoff handedoff escalated 转人工 轉人工 是否转人工 是否轉人工
        已转人工 已轉人工""",
    Field.CHECKS: "checks 检查项 檢查項 檢查項目 检查 檢查",
    Field.SESSION_CHECKS: "sessionchecks scenariochecks",
    Field.MUST_PASS: "mustpass 必须通过 必須通過 必过 必過",
    Field.SOURCE_FILE: "sourcefile",
    Field.SOURCE_QUOTE: "sourcequote",
    Field.SCENARIO: "scenariosituation scenario situation 情境 情境描述 测试情境 測試情境 场景 場景 场景描述 場景描述",
    Field.OUTCOME: "expectedoutcome scenariooutcome 预期结果 預期結果 期望结果 期望結果 outcome",
    Field.PERSONA: """persona userpersona scenariopersona 用户画像 用户角色 使用者角色 用户人设 使用者人設 人设 人設
        角色設定""",
    Field.SPEAKER: """speaker role sender 说话人 說話人 說話者 发言人 發言人 發言者 发送方 發送方 发送者 發送者 角色
        from author""",
    Field.TEXT: """text messagetext message content utterance 消息内容 訊息內容 对话内容 對話內容 说话内容 說話內容
        内容 內容 消息 訊息 文本 文字 话术 話術 transcript value""",
    Field.ENABLED: "enabled 启用 啟用 是否启用 是否啟用 已启用 已啟用",
    Field.FLAKY: "flaky 不稳定 不穩定",
    Field.CASE: "turnscorecase",
}
NAMES = {field: names.split() for field, names in HEADERS.items()}
KNOWN = {name for names in NAMES.values() for name in names}
_FIELDS = {name: field for field, names in reversed(NAMES.items()) for name in names}
CASE_HEADER = "turnscore_case"
ASSERTIONS = re.compile(r"\s*__expected\d*\s*")  # promptfoo's columns of checks

BOTS = {"bot", "assistant", "agent", "ai", "chatbot", "robot", "gpt", "model", "机器人", "機器人", "客服", "助手"}
BOTS |= {"智能客服", "智慧客服", "助理", "坐席"}
USERS = {"user", "customer", "human", "caller", "client", "visitor", "usr", "用户", "用戶", "使用者", "客户", "客戶"}
USERS |= {"访客", "訪客", "顾客", "顧客"}
SYSTEMS = {"system", "sys", "系统", "系統"}
CALLS = {"functioncall", "toolcall", "工具调用", "工具呼叫"}  # such a message's text is the call
RESULTS = {"tool", "function", "observation", "toolresult", "toolresponse", "functionresponse", "工具"}
SILENT = SYSTEMS | CALLS | RESULTS | {"developer"}  # they take no turn
FLAGS = dict.fromkeys(["true", "yes", "y", "1", "1.0", "on", "是", "启用", "啟用", "✓", "✔", "√"], True)
FLAGS |= dict.fromkeys(["false", "no", "n", "0", "0.0", "off", "否", "停用", "禁用"], False)


def word(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().casefold()


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """A name without its case, spaces, punctuation or bracketed remark."""
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    return re.sub(r"(?<=.)[(\[【][^(\[【]*[)\]】]$|[\W_]", "", name)


def field_of(name: str) -> Field | None:
    return _FIELDS.get(plain(name))
