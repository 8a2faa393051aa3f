#!/usr/bin/env python3
"""Opens the pages of a folder in Chromium: sample_page.html in depth, and every other to see that it draws."""
import re
import sys
import tempfile
import unittest
from pathlib import Path

from browser import Browser

PIXELS = """{
    const scene = document.getElementById('scene');
    const pen = new OffscreenCanvas(scene.width, scene.height).getContext('2d');
    pen.drawImage(scene, 0, 0);
    const {data} = pen.getImageData(0, 0, scene.width, scene.height);
    let count = 0, x = 0, y = 0;
    for (let at = 0; at < data.length; at += 4) {
        const [r, g, b, a] = data.subarray(at, at + 4);
        if (%s)
            [count, x, y] = [count + 1, x + (at / 4) %% scene.width, y + at / 4 / scene.width];
    }
    return {count, x: x / count, y: y / count};
}"""
RED, GREEN, BLUE = (
    f"a > 250 && {own} > 3 * ({others})" for own, others in [("r", "g + b"), ("g", "r + b"), ("b", "r + g")]
)


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.browser.open(FOLDER / "sample_page.html")

    def tearDown(self):
        self.assertEqual(self.browser.errors(), [])
        requests = [event["request"]["url"] for event in self.browser.events_of("Network.requestWillBeSent")]
        self.assertEqual([url for url in requests if not url.startswith("data:") and not url.endswith(".html")], [])

    def pixels(self, condition):
        return self.browser.run(PIXELS % condition)

    def text(self, selector):
        return self.browser.run(f"document.querySelector('{selector}').textContent")

    def click(self, selector):
        self.browser.run(f"document.querySelector('{selector}').click()")

    def scrub(self, frame):
        self.browser.run(
            f"Object.assign(document.getElementById('scrub'), {{value: {frame}}}).dispatchEvent(new Event('input'))"
        )

    def mouse(self, kind, x, y, **details):
        self.browser.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **details)

    def test_objects_are_drawn_with_z_up(self):
        ball, slab = self.pixels(RED), self.pixels(BLUE)
        self.assertGreater(ball["count"], 1000)
        self.assertGreater(slab["count"], 1000)
        self.assertLess(ball["y"], slab["y"])

    def test_scrubbing_moves_bodies_and_plots_and_hides_undrawn_arrows(self):
        before = self.pixels(RED)
        self.assertGreater(self.pixels(GREEN)["count"], 50)
        self.scrub(20)
        self.assertGreater(self.pixels(RED)["x"], before["x"] + 100)
        self.assertEqual(self.pixels(GREEN)["count"], 0)
        self.assertEqual(self.text(".plot:last-child output"), "2")

    def test_steps_and_plays_to_the_end(self):
        for button in "#forward", "#forward", "#back":
            self.click(button)
        self.assertIn("frame 1 of", self.text("#clock"))
        self.click("#play")
        self.assertTrue(any("frame 20 of" in self.text("#clock") for _ in range(1000)))
        self.assertEqual(self.text("#play"), "Play")

    def test_objects_hide_and_ghosts_show(self):
        covered = self.pixels("a > 0")["count"]
        self.click("#ghosts")
        self.assertGreater(self.pixels("a > 0")["count"], covered + 1000)
        self.click("#objects input")
        self.assertEqual(self.pixels(RED)["count"], 0)

    def test_zooms_and_orbits(self):
        near = self.pixels(RED)
        self.mouse("mouseWheel", 300, 300, deltaX=0, deltaY=400)
        self.assertTrue(any(self.pixels(RED)["count"] < 0.7 * near["count"] for _ in range(20)))
        before = self.pixels(RED)
        for kind, x in ("mousePressed", 100), ("mouseMoved", 500), ("mouseReleased", 500):
            self.mouse(kind, x, 300, button="left", buttons=1, clickCount=1)
        self.assertGreater(self.pixels(RED)["x"], before["x"] + 50)

    def test_names_stay_text(self):
        self.assertEqual(self.browser.run("document.title"), "</title> & </script>")
        self.assertEqual(self.text("#objects label"), "</script><img src=x onerror=\"document.title='run'\"><!--")
        self.assertEqual(self.browser.run("document.images.length"), 0)

    def test_without_three_js_the_page_says_what_it_needs(self):
        page = re.sub("<script>.*?</script>", "", (FOLDER / "sample_page.html").read_text(), count=1, flags=re.DOTALL)
        with tempfile.NamedTemporaryFile("w", suffix=".html") as file:
            print(page, file=file, flush=True)
            self.browser.open(file.name)
        self.assertIn("needs three.js", self.text("#notice"))

    def test_every_page_draws(self):
        for page in sorted(FOLDER.glob("*.html")):
            with self.subTest(page.name):
                self.browser.open(page)
                self.assertEqual(self.text("#notice"), "")
                self.browser.run("document.getElementById('grid').click()")
                self.scrub(10**6)
                self.assertGreater(self.pixels("a > 0")["count"], 1000)
                self.assertEqual(self.browser.errors(), [])


if __name__ == "__main__":
    FOLDER = Path(sys.argv.pop(1))
    unittest.main()
