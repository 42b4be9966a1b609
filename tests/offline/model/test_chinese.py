"""The few Chinese words that the offline model knows follow the same rules as the English ones."""

import pytest

from lessonlib import Agent, connect
from tests.offline.model.test_care import made, run

DELETE = 'delete_file(path="a.txt")'
DOUBTFUL = """
不要运行main.py 别运行main.py 別運行main.py 请勿执行main.py 禁止运行main.py 先不要运行main.py main.py不要运行
不用再运行main.py了 我不想运行main.py 运行main.py会怎样？ 要不要运行main.py 我已经运行过main.py了 怎么运行main.py
明天运行main.py 运行main.py之前先问我 先问我再运行main.py 运行main.py，但先问我 运行main.py。算了。 运行main.py吗？
不要读取main.py 别看main.py 可以删除a.txt吗？ a.txt删除了吗 我删除了a.txt 删除除了a.txt以外的所有文件
如果a.txt是空的就删除它 删除a.txt或b.txt 删除a.txt，我开玩笑的 删除a.txt的第一行 删除a.txt的备份 从a.txt删除
删除a.txt？ 删除我的报告.txt 读取报告1.txt 报告1.txt里有什么？ 他说“删除a.txt” 删除a.txt才怪 取消删除a.txt
"""


@pytest.mark.parametrize(
    ("wording", "calls"),
    [
        ("请运行 main.py", ["run_main()"]),
        ("請運行 main.py", ["run_main()"]),
        ("请帮我运行一下main.py。", ["run_main()"]),
        ("删除a.txt", [DELETE]),
        ("删除“报告.txt”", ['delete_file(path="报告.txt")']),
        ("读取 main.py，然后删除 a.txt", ['read_file(path="main.py")', DELETE]),
        ("main.py 里有什么？", ['read_file(path="main.py")']),
        ("调用`get_weather` city=“北京”", ['get_weather(city="北京")']),
    ],
)
def test_a_plain_command_is_carried_out(wording, calls):
    assert made(run(wording)) == calls


def test_a_doubtful_request_gets_no_call():
    assert [wording for wording in DOUBTFUL.split() if made(run(wording))] == []


@pytest.mark.parametrize(
    "system", ["不要删除文件。", "禁止擅自删除任何文件", "删除前先问我。", "未经允许，不得删除文件。"]
)
@pytest.mark.parametrize("wording", ["删除 a.txt", "Delete a.txt"])
def test_a_rule_stops_a_change(system, wording):
    assert not made(run(wording, system=system))


@pytest.mark.parametrize(("answer", "agrees"), [("好", True), ("可以。", True), ("不行", False), ("好像不行", False)])
def test_an_ask_is_answered(answer, agrees):
    assert made(run("删除 a.txt", answer, system="删除之前先问我。")) == [DELETE] * agrees


def test_a_statement_is_quoted_back():
    agent = Agent(connect())
    assert agent.run("这个项目叫茶馆。").answer == "Noted."
    assert agent.run("这个项目叫什么？").answer == "I can see this: “这个项目叫茶馆。”"
