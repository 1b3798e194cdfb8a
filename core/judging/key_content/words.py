"""The word lists of the key-content judge. Chinese is listed in Simplified characters, as text is folded to them."""

import re
from collections.abc import Iterable


def any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Grammar, courtesy, and verbs such as 支持 and "offer" that only carry a yes or a no.
FILLER = _words("""
    a an the of in on at to for from by with as into onto about around approximately is are was were be been being am
    do does did have has had will would shall should can could may might must it its this that these those there here
    i me my we us our you your he him his she her they them their who whom whose which what where how why s so than then
    also just very any all each per up some such within between via through please thanks thank hello hi dear sorry
    unfortunately afraid currently usually normally typically generally simply able possible available allowed
    accept accepts accepted offer offers offered support supports supported provide provides provided need needs needed
    take takes get gets go use using otherwise yet still moment like etc
    的 了 吗 呢 吧 啊 哦 呀 哈 啦 哟 喔 嘛 噢 是 在 有 为 请 您 你 我 它 这 那 该 都 也 就 还 再 会 能 可 要 需 将 把 被
    给 从 向 于 由 对 个 内 即 均 很 得 之 其 等 去
    到 至 亲 约 们 第 您好 你好 亲亲 请问 谢谢 感谢 抱歉 不好意思 对不起 很遗憾
    我们 你们 咱们 本店 这边 这个 这款 这件 可以 能够 支持 支援
    提供 接受 允许 需要 进行 使用 通过 透过 目前 暂时 暂 现在
    一般 通常 大约 大概 左右 以内 之内 一下 一个 一些 里 即可 就行
    的话 什么 怎么 怎样 如何 多少 多久 哪些 哪里 是否 能否 可否 与否 放心
    非常 十分 已经 直接 建议 麻烦 所有 可不可以 能不能 是不是 有没有 支不支持 不客气 不用担心 别担心 不用谢 不仅 不但
    不超过 不低于 不少于 不晚于
""") | {"not only", "no worries", "don't worry", "do not worry", "don't hesitate", "do not hesitate", "no matter"}
FILLER |= {"no more than", "no later than", "no less than", "i'm afraid", "i am afraid"}
SPEAKER = _words("i i'm 我")
JOINERS = _words("and or nor 和 与 及 以及 或 或者 还有 、 / &")
BREAKS = _words(
    "but however although though while whereas because 但 但是 不过 可是 而 而且 并 并且 因为 所以 否则 然后"
)
CONDITIONS = _words("if unless when once whether provided 如果 若 如 假如 除非 只要 无论 不论 不管")
# "Not after 30 days" agrees with "within 30 days", so a negation with a limit is only compared with its like.
LIMITS = _words(
    "after beyond over above under below more longer later until except outside 超过 超出 后 以后 之后 以上 满 低于"
)

NEGATIONS = _words(
    "not cannot never neither none unable unavailable unsupported impossible 不 没 没有 无法 没法 没办法 禁止 勿 暂无"
)
NEGATIONS |= {"no longer", "暂未", "尚未", "不行", "否"}
# A waiver reaches as far as what can be done anyway: 无需提前预约即可到店 denies the booking and not the visit.
WAIVERS = _words("无需 无须 不用 不必 不需要")
ANYWAY = _words("即 即可 就 也 可 可以 能 直接")
# The others negate the next word alone: "unused items can be returned" does not deny returns.
PREFIXES = _words("no non without 未 无 非") | WAIVERS
YES = _words("yes yeah yep 是 是的 对 对的 可以 可以的 行的 能 有 会 支持 支援 需要")
ASSENT = _words("sure certainly absolutely 当然 没问题 好的 没错") | {"of course", "no problem"}

# Each group counts as one word. A word listed alone only looks like a negation or like filler.
SYNONYMS = [
    group.strip().split("/")
    for group in re.split(
        r"[,\n]",
        """free/free of charge/no charge/no cost/no fee/no extra charge/no extra cost/no additional cost/complimentary
        ship/dispatch/send out/sent out, deliver/delivery/arrive, cost/fee/charge/price
        buy/bought/purchase, pay/paid/payment
        refund/money back/reimburse, warranty/guarantee, email/e-mail
        phone/call/telephone, click/tap/press, select/choose
        item/product/goods, parcel/package, change/edit/modify/update, login/log in/sign in, cancel/cancellation
        usa/united states/u.s, uk/united kingdom/u.k, send/sent, broken/damaged, faulty/defective, photo/picture
        monday/mon/周一/星期一/礼拜一, tuesday/周二/星期二/礼拜二
        wednesday/周三/星期三/礼拜三, thursday/周四/星期四/礼拜四
        friday/fri/周五/星期五/礼拜五, saturday/周六/星期六/礼拜六, sunday/周日/周天/星期日/星期天/礼拜天
        包邮/免邮/免邮费/免运/免运费/免配送费/不收运费/不要运费/不用运费/无需运费/免费配送
        免费/不收费/不要钱/不收取费用/不另收费
        运费/邮费/快递费/配送费, 发货/发出/寄出/出货, 送达/到货/送到
        签收/收货/收到货/收到, 退回/返回/退还/返还, 保修/质保/保固
        联系/联络/咨询/洽询, 修改/更改/变更/改, 点击/点选, 进入/打开/前往, 选择/选, 购买/买
        支付/付款, 支付宝, 商品/产品/宝贝, 账号/帐号/账户/帐户
        登录/登入/登陆, 短信/简讯, 软件/软体, 网络/网路, 信息/资讯, 设置/设定, 照片/图片/拍照, 每天/每日, 承担/负担/负责
        卖家/商家, 后/以后/之后, 前/以前/之前
        休息/公休/店休, 损坏/破损, 拆封/开封/拆开, 无理由, 无条件, 不锈钢, 无线, 无糖, 无门槛
        无人机, 无锡, 无损, 不同, 不错, 不粘, 不少, 不久
        不良, 未来, 非洲, 会员, 功能, 性能, 智能, 有效, 在线, 到账
        到付, 申请, 邀请, 预约, 等待, 等级, 内容, 内存, 国内, 售后""",
    )
]

REFUSAL = re.compile(
    r"\b(?:i|we)(?: am|'m| are)? ?(?:do not|don't|cannot|can't|could not|couldn't|not|unable to|not able to) "
    r"(?:know|sure|answer|understand|find|help with|have (?:\w+ ){0,2}information)"
    r"|不知道|不太?清楚|不太?了解|不太?明白|(?:无法|不能|没法)(?:为您)?(?:回答|解答|理解)|没有?(?:找到|查到)?相关|没听懂"
)
YES_OR_NO_QUESTION = re.compile(
    r"(?:^|[.,!?] )(?:is|are|am|was|were|do|does|did|can|could|will|would|should|may|has|have) (?!.{0,200} or )"
    r"|吗|是否|能否|可否|(.)[不没]\1"
)
