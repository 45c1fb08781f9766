"""Opens a page in Chromium, and lists what is wrong with it."""

import shutil

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LAPTOP, PHONE = 1280, 360

LAYOUT_FAULTS = """() => {
  const faults = [];
  document.querySelectorAll("details").forEach(details => details.open = true);
  for (const box of [document.documentElement, ...document.querySelectorAll(".q-table, pre")])
    if (box.scrollWidth > box.clientWidth + 1) faults.push("too wide: " + box.textContent.slice(0, 60));
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect();
    // A label's box is taller than its letters.
    const slack = 2 * frame.width / svg.viewBox.baseVal.width;
    const labels = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([name, a], index) => {
      if (Math.max(frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom) > 1)
        faults.push("cut off: " + name);
      for (const [other, b] of labels.slice(0, index))
        if (Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top) > slack)
          faults.push(`${name} overlaps ${other}`);
    });
  }
  return faults;
}"""


def faults(page, path):
    """Console messages, dialogs, requests, and text that overlaps or is cut off at either width."""
    found = []
    page.on("console", lambda message: found.append(f"console: {message.text}"))
    page.on("pageerror", lambda error: found.append(f"error: {error}"))
    page.on("dialog", lambda dialog: (found.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or found.append(f"request: {request.url}"))
    page.goto(path.as_uri())
    for width in (LAPTOP, PHONE):
        page.set_viewport_size({"width": width, "height": 800})
        found += [f"at {width}: {fault}" for fault in page.evaluate(LAYOUT_FAULTS)]
    return found
