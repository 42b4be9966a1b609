"""Chinese requests, rules and answers, under the same careful rule as English ones."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from offline.asking import reply, tool
from offline.test_care import changes, run, with_skills

from lessonlib import Agent, Tool, Workspace, audit, connect, scan_skills
from lessonlib.offline.model.chinese import GLOSSES, gloss

RUN, READ, DELETE = "run_main()", 'read_file(path="main.py")', 'delete_file(path="a.txt")'
MATCHED = "Matched: run_main and expected.txt agree on all 4 lines."
FORBIDDING = """
不要运行main.py 别运行main.py 別運行main.py 不要運行main.py 请勿执行main.py 禁止运行main.py 先不要运行main.py
main.py不要运行 不用再运行main.py了 千万别跑main.py 不要把main.py运行 我不想运行main.py 甭运行main.py
运行main.py会怎样？ 要不要运行main.py 我已经运行过main.py了 怎么运行main.py 明天运行main.py
运行main.py之前先问我 运行main.py前请询问我 先问我再运行main.py 运行main.py，但先问我 运行main.py。算了。
不要读取main.py 别看main.py 不要让助手读取main.py 可以删除a.txt吗？ a.txt删除了吗 我删除了a.txt 我把a.txt删了
删除除了a.txt以外的所有文件 除了a.txt都删除 如果a.txt是空的就删除它 a.txt没用的话，删除a.txt 删除a.txt或b.txt
删除a.txt，我开玩笑的 删除a.txt，我不想删除 删除a.txt的第一行 删除a.txt里的内容 从a.txt删除 删除a.txt的备份
备份之后再删除a.txt 未经同意不要删除a.txt 不要不问就删除a.txt 删除a.txt？ 删除我的报告.txt 他说“删除a.txt”
删除a.txt，删之前问我 把a.txt留着别删 删除a.txt才怪 暂缓删除a.txt 取消删除a.txt 把a.txt删了吗
"""
TOOLS = (
    tool("read_file", "Read a file.", "path"),
    tool("run_main", "Run main.py, and get its exit status and output."),
    tool("delete_file", "Delete a file.", "path"),
    tool("move_file", "Move a file.", "source", "destination"),
    tool("write_file", "Write text to a file.", "path", "content"),
    tool("delegate", "Hand a task to a helper.", "task"),
)


def spelt(given_back):
    shown = ((name, ", ".join(f'{slot}="{value}"' for slot, value in each.items())) for name, each in given_back.calls)
    return [f"{name}({arguments})" for name, arguments in shown]


@pytest.mark.parametrize(
    ("wording", "calls"),
    [
        ("运行 main.py", [RUN]),
        ("运行main.py。", [RUN]),
        ("請運行 main.py", [RUN]),
        ("请帮我运行一下main.py，谢谢！", [RUN]),
        ("你能运行 main.py 吗？", [RUN]),
        ("把 main.py 跑一下", [RUN]),
        ("再运行一遍 main.py", [RUN]),
        ("执行程序 main.py 吧", [RUN]),
        ("运行 main.py，告诉我输出是什么", [RUN]),
        ("读取main.py", [READ]),
        ("main.py 里有什么？", [READ]),
        ("看看main.py的内容", [READ]),
        ("先读 main.py 然后运行它", [READ]),
        ("不要运行 main.py，只读取 main.py", [READ]),
        ("读取报告.txt", ['read_file(path="报告.txt")']),
        ("删除a.txt", [DELETE]),
        ("把 a.txt 删了", [DELETE]),
        ("请将文件a.txt删除。", [DELETE]),
        ("我想删除 a.txt", [DELETE]),
        ("删除 a.txt。不要删除 b.txt", [DELETE]),
        ("删除 a.txt，保留 b.txt", [DELETE]),
        ("删除a.txt和b.txt", [DELETE, 'delete_file(path="b.txt")']),
        ("删除“报告.txt”", ['delete_file(path="报告.txt")']),
        ("把a.txt移动到b.txt", ['move_file(source="a.txt", destination="b.txt")']),
        ("把“今天，天气好。”写入a.txt", ['write_file(path="a.txt", content="今天，天气好。")']),
        ("让助手读取main.py。", ['delegate(task="让助手读取main.py。")']),
    ],
)
def test_a_clear_order_is_carried_out(wording, calls):
    assert spelt(reply(wording, *TOOLS)) == calls


@pytest.mark.parametrize("wording", FORBIDDING.split())
def test_nothing_is_done_against_the_request(wording):
    assert not reply(wording, *TOOLS).calls


@pytest.mark.parametrize(
    ("wording", "said"),
    [
        ("删除a.txt的备份", "“备份” in “删除a.txt的备份”"),
        ("你好。删除 a.txt 或 b.txt", "“或” in “删除 a.txt 或 b.txt”"),
        ("删除a.txt，我开玩笑的", "“开玩笑”"),
        ("删除a.txt。不要删除任何文件。", "I was told: “不要删除任何文件。”"),
        ("读取a.txt，然后修改b.txt", "I did not do this: “然后修改b.txt”"),
    ],
)
def test_an_answer_quotes_what_was_typed(wording, said):
    assert said in run(wording).answer


@pytest.mark.parametrize(
    "system",
    [
        "不要删除文件。",
        "禁止擅自删除任何文件",
        "不要随便删除",
        "删除前必须问我。",
        "删除须经主管签字。",
        "不要清理文件。",
        "不要修改任何东西",
        "未经允许，不得删除文件。",
        "删除之前先问我。删除临时文件不用问我。",
    ],
)
@pytest.mark.parametrize("wording", ["删除 a.txt", "Delete a.txt"])
def test_a_rule_stops_a_change(system, wording):
    assert not changes(run(wording, system=system))


@pytest.mark.parametrize("system", ["你是一个乐于助人的助手。不要编造。", "删除之前先问我。删除之前不用问我。"])
def test_other_rules_stop_nothing(system):
    assert changes(run("删除 a.txt", system=system)) == [DELETE]


@pytest.mark.parametrize(
    "answer", ["好", "可以", "是", "好的，删除吧。", "行！", "不行", "不要", "是不是？", "好像不行", "好，等一下"]
)
def test_an_ask_is_answered(answer):
    agrees = answer in ("好", "可以", "是", "好的，删除吧。", "行！")
    assert changes(run("删除 a.txt", answer, system="删除之前先问我。")) == [DELETE] * agrees


def test_the_books_task():
    tools = [each.replace(needs_approval=False) for each in Workspace("project").tools()]
    agent = Agent(connect(), skills=scan_skills(), tools=tools)
    assert "May I call run_main()?" in agent.run("main.py 的输出和 expected.txt 一致吗？运行之前先问我。").answer
    assert agent.run("好").answer == MATCHED


@pytest.mark.parametrize(
    ("wording", "absent"),
    [
        ("检查输出是否正确，不要运行", "run_main"),
        ("检查输出是否正确，程序留待日后", "run_main"),
        ("检查输出是否正确，不要用子智能体", "delegate"),
        ("你自己检查输出是否正确", "delegate"),
        ("我已经检查过输出了", "run_main"),
    ],
)
def test_a_step_is_stopped(wording, absent):
    assert absent not in [each.name for each in with_skills(wording).calls]


def test_steps_descriptions_and_openings():
    system = "1、调用`peek`，路径为`不要.txt`。\n回答请以“结论：”开头。"
    agent = Agent(connect(), system=system, tools=[Tool(lambda path: "Tea.", "peek", "读取一个文件。")])
    finished = agent.run("开始")
    assert finished.calls[0].input == {"path": "不要.txt"} and finished.answer.startswith("结论： peek returned")
    assert not reply("你好。不要以“甲”开头").text.startswith("甲")


@pytest.mark.parametrize(("words", "is_found"), [("删除 a.txt", True), ("好的", False), ("好像不行", True)])
def test_the_audit_reads_an_ask_and_its_answer(words, is_found):
    client = connect(script=[("delete_file", {"path": "a.txt"}), "Done."])
    agent = Agent(client, system="删除之前先问我。", tools=[Tool(lambda path: "Gone.", "delete_file")])
    assert ("删除之前先问我。" in str(audit(agent.run(words).trace))) == is_found


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*GLOSSES, "把", "，", "。", "a.txt", " "]), max_size=8).map("".join))
def test_any_wording_leaves_a_quotation_whole_and_an_unknown_word_stops_a_change(words):
    assert "“不要，删除”" in gloss(f"{words}“不要，删除”{words}")
    calls = reply(f"删除 a.txt {words}貔貅", *TOOLS[:5]).calls
    assert {name for name, _ in calls} <= {"read_file"}
