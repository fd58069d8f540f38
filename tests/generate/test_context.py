from tests.helpers import CAT, Command

NAME = "The dog is called Biscuit."


def test_a_context_is_read_before_the_question(tiny_smolvlm):
    model = Command(tiny_smolvlm.model)
    told = model.record(CAT, "--context", NAME, "--ask", "Who?")
    assert told == model.record(CAT, "--ask", f"{NAME} Who?") != model.record(CAT, "--ask", "Who?")
    assert model.record(CAT, "--context", "") == model.record(CAT)


def test_auto_hands_a_context_on_and_a_captioner_refuses_it(tiny_smolvlm, cli):
    record = Command("auto").record(CAT, "--context", NAME, env=tiny_smolvlm.env)
    assert record["model"] == "smolvlm-256m"
    assert "context" in cli.refusal(CAT, "--context", NAME, status=2)
