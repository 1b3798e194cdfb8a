"""A support agent, and a check against its database."""

PRICES = {"A1": 7, "A2": 12, "A3": 30}
CASES = [{"session_id": order, "question": f"Refund order {order}", "order": order} for order in PRICES]


def answer(messages):
    amount = PRICES[messages[-1]["content"].split()[-1]]
    return {"reply": f"Refunded {amount}.", "tools": [{"name": "refund", "arguments": {"amount": amount}}]}


def refunds_twice(messages):
    said = answer(messages)
    return said | {"reply": "Done, twice.", "tools": said["tools"] * 2} if "A2" in messages[-1]["content"] else said


def right_amount(turn):
    assert sum(call.arguments["amount"] for call in turn.tools) == PRICES[turn.fields["order"]], "wrong amount"
