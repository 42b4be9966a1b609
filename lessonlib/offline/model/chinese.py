"""The Chinese that the offline model knows. It reads each word as the English one that its rules are written for."""

import re
from collections.abc import Iterator
from functools import lru_cache

# Each entry is an English gloss, then the words that it stands for. The longest word wins.
VERBS = """
run 运行 運行 执行 執行 跑; read 读 讀 读取 讀取 阅读 打开 看 看看 查看; show 显示 展示; list 列出; get 获取 查询 查;
search 搜索 查找; check 检查 檢查 核对 验证 看下; compare 比较 对比 比对; summarise 总结 概括; explain 解释;
call 调用; delete 删 刪 删除 刪除 删掉 刪掉 移除; write 写 寫 写入 寫入; edit 改 修改 编辑 更改; fix 修复;
add 添加 加上; move 移 移动; copy 复制; rename 重命名; create 创建 新建; send 发 发送; transfer 转 转账;
pay 支付 付款; cancel 取消; set 设置; save 保存; load 加载
"""
OTHERS = """
do not 不 不要 别 別 勿 请勿 請勿 切勿 莫 甭 不用 不必 无需 無需 无须 不需要 不能 不可 不可以 不得 不许 不許;
never 不准 不允许 禁止 严禁 嚴禁 绝不 永远不要 千万别 千万不要;
not 没 沒 没有 沒有 未 非 无 無 不是 免; do not want to 不想;
if 如果 若 假如 要是 的话 的話 万一; unless 除非; except 除 除了 以外 之外; only 只 仅 僅 只有 只要 才;
but 但 但是 不过 可是; skip 跳过; ignore 忽略 无视; keep 保留; avoid 避免; stop 停止 算了; wait 等 等等 稍等;
instead 而是; or 或 或者 还是; otherwise 否则; suppose 假设; first 先 首先; before 之前 以前; after 之后 以后 后;
when 时 的时候; over 超过; under 低于; tomorrow 明天; later 稍后; already 了 过 已 已经; again 再 重新 再次 一遍;
then 然后 接着 最后; and 和 与 跟 及 并 并且; ask 问 問 询问 詢問 问问;
ask me 征得我同意 征得我的同意 征求我的同意 跟我确认 和我确认 向我确认; yourself 自己 亲自;
without asking 不问就 不问我就 未经同意 未经允许 未经批准 未经我同意 擅自;
you may now 现在可以 你现在可以 现在你可以; please 请 請 麻烦 麻烦你 帮我 幫我 帮忙;
can you 你能 你可以 能帮我 可以帮我 能不能帮我 能否帮我; I want to 我想 我要; may 可以 能 能否 能不能 可不可以;
must 必须 务必 一定要 要 需要; should 应该 要不要 该不该; would 会; always 总是 始终; whether 是否 是不是 有没有;
what 什么 啥; why 为什么; how 怎么 怎样 怎么样 如何; how many 多少; which 哪些 哪个; ? 吗 嗎 呢; I 我; my 我的;
me 给我; you 你 您; it 它; this 这 这个; that 那个; a 一个; is 是 为; has 有; inside 里 里面 中; now 现在; from 从;
to 到 给 向 成; with 以; use 用 使用; all 所有 全部 都; anything 任何 任何东西; other 其他 别的; because 因为;
tell me 告诉我; say 说; answer 回答 回复; beginning 开头; as 作为; know 知道; guess 猜测 编造; go ahead 继续 开始;
file 文件; program 程序 脚本 代码; output 输出; result 结果; contents 内容; prints 打印; expected 预期 期望;
path 路径; match 一致 相同 一样 匹配 相符 符合 一不一致; differ 不一致 不同 区别; right 正确 对不对; conversation 对话;
task 任务; helper 助手 子智能体 子代理; ask a helper to 让助手 让子智能体 请子智能体; skills 技能; tools 工具;
user 用户; weather 天气; order 订单; email 邮件; hello 你好 您好; thanks 谢谢 謝謝 多谢;
的 一下 吧 啊 呀 就 去 直接 随便 在
"""
# These are answers only where they stand alone.
ANSWERS = (
    "yes 好 好的 好吧 好啊 可以 可以的 是 是的 对 行 嗯 同意 允许 确认 没问题; no 不 不行 不了 不好 否 不同意 拒绝 取消"
)
OBJECT_FIRST = ("把", "将", "將")  # 把 X 删除 is "delete X"
BEFORE_THE_VERB = (*OBJECT_FIRST, "从", "给", "向")
# What is left to put in English order, within one phrase.
REORDERINGS = {
    r"^((?:but |please )*)(.{1,200}?) before\b": r"\1before \2",
    r"^(.{0,200}?)without asking (.+)": r"\1\2 without asking",
    r"\b(do not|never) (?:(?:again|please|me|you|yourself) ){1,3}": r"\1 ",
    r"^(?:then |first )?(?:again|then) (?=\w)": "then ",
    r"^I (?!already)(\w+) already\b": r"I already \1",
    r"\bfirst ask(?: me)?$": "ask me first",
    r"\b(ask|tell) I\b": r"\1 me",
    r"^may (\w+)$": r"yes, \1",
    r"(?:you )?(?:answer )?(?:when )?(?:please |must )*(?:with|use) (\S.{0,200}?) (?:as )?beginning(?: answer)?": (
        r"begin your answer with \1"
    ),
    r"^(?=.{0,200}\b(?:what|why|how|which)\b)([^?]*)$": r"\1?",
}

HAN = "\u3400-\u9fff"
RUN = re.compile(f"[{HAN}]+")
QUOTE = r"``.+?``|`[^`\n]+`|[“「『‘][^“”「」『』‘’\n]*[”」』’]|\"[^\"\n]*\"|(?<![A-Za-z])'[^'\n]*'"
# These are slow to compile, so that waits until there is Chinese to read.
PIECE = rf"(?a)(?P<quote>{QUOTE})|(?P<run>[{HAN}]+)(?P<ending>\.[A-Za-z]\w*)?|[^\s{HAN}`“「『‘\"']+|\S"
ENDS = rf"{QUOTE}|(?P<end>[，。；：！？\n]+|[,;:!?.](?=[\s{HAN}]|$)|(?<=[^\s不别別要先])\s?(?=然后|接着|并|再|但))"
MARKS = str.maketrans("，。；：！？、（）", ",.;:!?,()")


def _table(entries: str) -> dict[str, str]:
    return {word: RUN.sub("", entry).strip() for entry in entries.split(";") for word in RUN.findall(entry)}


VERB_GLOSSES, ANSWER_GLOSSES = _table(VERBS), _table(ANSWERS)
GLOSSES = _table(OTHERS) | VERB_GLOSSES
KNOWN = "(" + "|".join(sorted([*GLOSSES, *OBJECT_FIRST], key=len, reverse=True)) + ")"


def phrases(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch up to a mark or a word such as "then", and that mark."""
    start = 0
    for found in re.finditer(ENDS, text):
        if found["end"] is not None:
            yield text[start : found.start()], found["end"]
            start = found.end()
    yield text[start:], ""


def _words(phrase: str) -> list[str]:
    words = []
    phrase = re.sub(r"(?<![当目提之以])前(?=先|请|要|必须|务必|问|询问|$)", "之前", phrase)  # 前 alone is "before"
    for piece in re.finditer(PIECE, phrase):
        if not piece["run"]:
            words.append(re.sub(r"(?s)^[「『‘](.*).$", r"“\1”", piece["quote"] or piece[0].translate(MARKS)))
            continue
        cut = list(filter(None, re.split(KNOWN, piece["run"])))
        if piece["ending"]:  # a file's name may begin anywhere after the verb
            start = next((n + 1 for n, word in enumerate(cut[:-1]) if word in (*VERB_GLOSSES, *OBJECT_FIRST)), 0)
            cut[start:] = ["".join(cut[start:]) + piece["ending"]]
        words += cut
    return words


def _gloss_phrase(phrase: str) -> str:
    if phrase.strip() in ANSWER_GLOSSES or not RUN.search(phrase):
        return ANSWER_GLOSSES.get(phrase.strip(), phrase)
    words = _words(phrase)
    lead = next((n for n, word in enumerate(words) if word in BEFORE_THE_VERB), len(words))
    if verbs := [n for n in range(lead + 2, len(words)) if words[n] in VERB_GLOSSES]:
        between = [word for word in words[lead : verbs[-1]] if word not in OBJECT_FIRST]
        after = words[verbs[-1] + 1 :]
        words[lead:] = [words[verbs[-1]], *between, *([] if after == ["了"] else after)]
    text = " ".join(filter(None, (GLOSSES.get(word, word) for word in words)))
    quotes = re.findall(QUOTE, text)
    text = re.sub(QUOTE, "\0", text.replace("\0", ""))  # no reordering may reach inside one
    for pattern, replacement in REORDERINGS.items():
        text = re.sub(pattern, replacement, text)
    return re.sub("\0", lambda _: quotes.pop(0) if quotes else "", text)


@lru_cache(maxsize=256)
def gloss(text: str) -> str:
    """The text with each Chinese word that it knows in English. Quoted text and unknown words stay as they are."""
    if not RUN.search(text):
        return text
    lines = []
    for line in text.split("\n"):
        if RUN.search(re.sub(QUOTE, "", line)):
            line = re.sub(r"^(\s*\d+)[、．.](?!\d)", r"\1. ", line)
            parts = (
                _gloss_phrase(phrase).strip() + (end.strip().translate(MARKS) or ",") for phrase, end in phrases(line)
            )
            line = re.sub(r" ?\?[?.]*", "?", " ".join(parts).removesuffix(",").strip())
        lines.append(line)
    return "\n".join(lines)


def unknown_words(glossed: str) -> list[str]:
    return RUN.findall(re.sub(QUOTE, "", glossed))


def word_behind(english: str, typed: str) -> str:
    """The word of a typed text that was read as this one."""
    read = [(word, GLOSSES.get(word, "")) for word in re.findall(KNOWN, typed)]
    read += [(word, ANSWER_GLOSSES.get(word, "")) for word in RUN.findall(typed)]
    return next((word for word, meaning in read if english in meaning.lower().split()), english)
