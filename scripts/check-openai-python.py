"""Talks to `tenon serve` with OpenAI's Python SDK. Run it after `npm run build`, with the package `openai` installed."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import openai

TENON = ["node", str(Path(__file__).resolve().parent.parent / "lib" / "tenon.js")]
TOKEN = "the-token-of-the-administrator"
WORKFLOW = """
chat: true
steps:
  - { id: fail, check: input.message != "fail", message: A detail. }
  - { id: greet, say: Grüße. }
  - { id: slow, if: input.message == "slow", tool: hold }
  - { id: tell, say: "${{ input.message }} after ${{ conversation.messages.length }}" }
"""
# The call lasts until the test makes the file `go`.
HANDLER = """
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
export default async () => {
  while (!existsSync('go')) await sleep(10);
  return {};
};
"""
FILES = {
    "tenon.yaml": "",
    "workflows/echo.yaml": WORKFLOW,
    "tools/hold.yaml": "handler: ./hold.js",
    "tools/hold.js": HANDLER,
}


def ask(text):
    return {"model": "echo", "messages": [{"role": "user", "content": text}]}


class OpenAiSdkTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for name, text in FILES.items():
            (cls.folder / name).parent.mkdir(exist_ok=True)
            (cls.folder / name).write_text(text, encoding="utf-8")
        subprocess.run([*TENON, "lock"], cwd=cls.folder, check=True, stdout=subprocess.DEVNULL)
        command = [*TENON, "serve", "--port", "0", "--json"]
        env = {**os.environ, "TENON_TOKEN": TOKEN}
        server = cls.enterClassContext(subprocess.Popen(command, cwd=cls.folder, env=env, stdout=subprocess.PIPE))
        cls.addClassCleanup(server.terminate)
        cls.url = json.loads(server.stdout.readline())["url"]

    def setUp(self):
        self.sent = []
        http = openai.DefaultHttpxClient(event_hooks={"request": [self.on_request]})
        self.client = self.enterContext(openai.OpenAI(base_url=f"{self.url}/v1", api_key=TOKEN, http_client=http))

    def on_request(self, request):
        self.sent.append(request)
        if request.headers["x-stainless-retry-count"] != "0":
            (self.folder / "go").touch()

    def count_runs(self):
        return len(self.client.get(f"{self.url}/api/runs", cast_to=object))

    def test_lists_the_chats(self):
        self.assertEqual([model.id for model in self.client.models.list()], ["echo"])

    def test_replies_whole_and_streamed(self):
        request = ask("Hi")
        request["messages"][:0] = [{"role": "user", "content": "One"}, {"role": "assistant", "content": "Two"}]
        whole = self.client.chat.completions.create(**request)
        with self.client.chat.completions.stream(**request) as stream:
            streamed = stream.get_final_completion()
        for completion in whole, streamed:
            self.assertRegex(completion.choices[0].message.content, r"^Grüße\.\n\nHi after 2$")

    def test_does_not_retry_a_failed_run(self):
        with self.assertRaisesRegex(openai.InternalServerError, "The reply failed"):
            self.client.chat.completions.create(**ask("fail"))
        with self.assertRaisesRegex(openai.APIError, "The reply failed"):
            list(self.client.chat.completions.create(**ask("fail"), stream=True))
        self.assertEqual(len(self.sent), 2)

    def test_joins_its_run_after_a_timeout(self):
        before = self.count_runs()
        self.sent.clear()
        completion = self.client.chat.completions.create(**ask("slow"), timeout=2)
        self.assertGreater(len(self.sent), 1)
        self.assertIn("slow after 0", completion.choices[0].message.content)
        self.assertEqual(self.count_runs(), before + 1)

    def test_raises_its_own_errors_for_refusals(self):
        with self.assertRaises(openai.NotFoundError) as caught:
            self.client.chat.completions.create(**{**ask("Hi"), "model": "gpt"})
        self.assertEqual((caught.exception.code, caught.exception.type), ("unknown", "invalid_request_error"))
        with self.assertRaises(openai.AuthenticationError):
            self.client.with_options(api_key="wrong").models.list()


if __name__ == "__main__":
    unittest.main()
