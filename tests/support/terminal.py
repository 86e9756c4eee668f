"""A real terminal: a private tmux server."""

import shlex
import subprocess
import tempfile

from .programs import SPILLWAYCTL, wait_for


class Terminal:
    """Runs spillwayctl, then prints its exit status and whether the terminal's modes are back."""

    def __init__(self, *arguments, size=(100, 30), env=(), program=SPILLWAYCTL):
        self.folder = tempfile.TemporaryDirectory(prefix="spillway-")
        command = shlex.join(["env", *env, str(program), *map(str, arguments)])
        script = (
            f'echo before; trap : INT; modes=$(stty -g); {command}; echo "exit $?"; '
            '[ "$modes" = "$(stty -g)" ] && echo restored; read line'
        )
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script)

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket"]
        return subprocess.check_output([*command, *map(str, arguments)], encoding="utf-8")

    def text(self, styled=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if styled else []))

    def expect(self, *parts, styled=False):
        def shows_all():
            text = self.text(styled)
            return text if all(part in text for part in parts) else None

        try:
            return wait_for(shows_all, parts)
        except AssertionError as error:
            raise AssertionError(f"{error} in\n{self.text(styled)}") from None

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def click(self, line, button=1):
        """Sends what a terminal does for the mouse, in the form that the program has asked for."""
        if self.tmux("display", "-p", "#{mouse_sgr_flag}").strip() == "1":
            report = f"\033[<{button - 1 if button < 4 else 60 + button};5;{line + 1}M"
        else:
            report = f"\033[M{chr(31 + button if button < 4 else 92 + button)}%{chr(33 + line)}"
        assert self.tmux("display", "-p", "#{mouse_any_flag}").strip() == "1"
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in report.encode()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")
        self.folder.cleanup()
