"""A lesson is written for a notebook. On its page, a sentence that asks for more than a page has says where to go."""

import re

from lessonlib.i18n import language
from tools.site.browser.words import _

DEBUGGER, TERMINAL = r"\bdebugger\b", r"\b(a|two) terminals?\b"
# What a sentence mentions, in each language.
NOTEBOOK_ONLY = {
    "en": r"slider|Pick a file|Shift\+Enter|\*\*(Run >|Kernel >|Allow\*|Deny\*|Measure\*)|press a button"
    r"|[Bb]e the model|Try them as the model|type your reply|Edit any cell|Run (this|the) cell",
    "zh": r"滑块|挑个文件|Shift\+Enter|\*\*(运行 >|内核 >|允许\*|拒绝\*|测量\*)|点过按钮"
    r"|(你当|当一次)模型|输入你的回复|单元格随便改|先运行下面|按顺序运行",
}
COMPUTER_ONLY = {
    "en": f"{DEBUGGER}|{TERMINAL}",
    "zh": r"调试器|(一个|打开|可以在|^在)终端",
}
PARAGRAPH = re.compile(r"(?m)^(?P<code>```[\s\S]*?^```)|^(?![#|<>]|\d+\. |- ).+")
SENTENCE_END = re.compile(r"(?<=[.?!] )(?=[A-Z`(])|(?<=[。？！])(?![”）])")


def with_directions(text: str, notebook: str, computer: str) -> str:
    """Markdown. In each paragraph, the first such sentence gains a link to one of these two addresses."""
    places = [
        (COMPUTER_ONLY[language()], _("On your own computer:"), computer),
        (NOTEBOOK_ONLY[language()], _("In the notebook:"), notebook),
    ]

    def directed(paragraph: re.Match[str]) -> str:
        sentences = [] if paragraph["code"] else SENTENCE_END.split(paragraph[0])
        for at, sentence in enumerate(sentences):
            for pattern, words, address in places:
                if re.search(pattern, sentence):
                    return "".join([*sentences[:at], f"[{words}]({address}) ", *sentences[at:]])
        return paragraph[0]

    return PARAGRAPH.sub(directed, text)
