"""The command that serves the offline API to other people's clients."""

import argparse
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

from lessonlib.cli.common import Commands, command
from lessonlib.i18n import _
from lessonlib.terminal import say

PORT = 8765


def serve(options: argparse.Namespace) -> int:
    from lessonlib.server import serving

    server = serving.serve(port=options.port, save=options.save, call_tools=options.call_tools)
    with suppress(KeyboardInterrupt), server:
        for stop in (signal.SIGINT, signal.SIGTERM):  # a shell starts a background job deaf to the first
            signal.signal(stop, signal.default_int_handler)
        say(_("The offline API is at {url}. To step through its requests, open this address:").format(url=server.url))
        say(f"\n  {server.viewer_url}\n")
        say(_("In another terminal, run this, or put your own program in the place of claude:"))
        say(f"\n  {client_command(server.url)}\n")
        if options.call_tools:
            say(_("The model may call any tool, and your client will really run it."))
        else:
            say(_('The model calls none of your tools. It loads a skill only when you say "Load the skill NAME".'))
        if options.save:
            say(_("Each request is saved in {file}. Ctrl-C stops the server.").format(file=options.save))
        else:
            say(_("Nothing is saved without --save FILE. Ctrl-C stops the server."))
        while True:
            time.sleep(60)
    return 0


def client_command(url: str) -> str:
    """Sets what Claude Code and the SDKs read. The key is made up, and stands in the place of a real one."""
    address, key = f"ANTHROPIC_BASE_URL={url}", "ANTHROPIC_API_KEY=offline"
    if os.name == "nt":  # for the Command Prompt and PowerShell alike. A space before && would join the value
        return f'cmd /c "set {address}&& set {key}&& claude"'
    return f"{address} {key} claude"


def add_commands(commands: Commands) -> None:
    parser = command(commands, serve, _("serve the offline API to your own agent, and show what it sends"))
    parser.add_argument(
        "--port", type=int, default=PORT, metavar="N", help=_("default: {port}; 0 is any free one").format(port=PORT)
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help=_("a new file, which gets each request as it comes"))
    parser.add_argument("--call-tools", action="store_true", help=_("let the model call your client's real tools"))
