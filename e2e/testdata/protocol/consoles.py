"""The two consoles, on a terminal."""
import os
import tempfile
import unittest

import pexpect


class Consoles(unittest.TestCase):
    def setUp(self):
        self.config = self.enterContext(tempfile.TemporaryDirectory())

    def spawn(self, *command):
        env = {**os.environ, "TERM": "xterm", "XDG_CONFIG_HOME": self.config, "PROMPT_TOOLKIT_NO_CPR": "1"}
        console = pexpect.spawn(command[0], list(command[1:]), env=env, encoding="utf-8", timeout=60)
        self.addCleanup(console.close)
        return console

    def talk(self, console, *steps):
        for wait_for, keys in steps:
            console.expect_exact(wait_for)
            console.send(keys)

    def test_jupyter_console(self):
        console = self.spawn("jupyter", "console", "--kernel", "gophernb", "--simple-prompt", "--no-confirm-exit")
        self.talk(
            console,
            ("In [1]", "n := 6\n"),
            ("In [2]", 'fmt.Print("times", "?"); var m int; fmt.Scan(&m); n * m * 1000\n'),
            ("times?", ""),
        )
        console.expect(pexpect.TIMEOUT, timeout=1)  # the console takes input only after the request for it
        self.talk(console, ("", "7\n"), ("42000", ""), ("In [3]", "\x04"))
        console.expect(pexpect.EOF)

    def test_repl(self):
        console = self.spawn(os.environ["GOPHERNB"], "repl")
        self.talk(
            console,
            ("In[1]: ", "func twice(n int) int {\r"),
            ("...: ", "return 2 * n }\r"),
            ("In[2]: ", "abandoned(\r"),
            ("...: ", "\x03"),
            ("In[2]: ", 'var n int; fmt.Print("n", "?"); fmt.Scan(&n)\r'),
            ("n?", "2100\r"),
            ("In[3]: ", 'fmt.Print("wait", "ing"); fmt.Scan(&n)\r'),
            ("waiting", "\x03"),
            ("In[4]: ", "twi\t(n)\r"),
            ("4200", ""),
            ("In[5]: ", "111 * 111\r"),
            ("In[6]: ", "\x04"),
        )
        console.expect(pexpect.EOF)
        self.talk(self.spawn(os.environ["GOPHERNB"], "repl"), ("In[1]: ", "\x1b[A\r"), ("12321", "\x04"))
