// Keeps the parts marked `data-live` up to date. Every page is complete without this script.

const main = document.querySelector("main[data-refresh]");
const note = document.getElementById("live-note");
const announcer = document.getElementById("announcer");
// What the server last sent for each part, since opening a <details> changes the page's own markup.
const sent = new Map([...document.querySelectorAll("[data-live]")].map((e) => [e.id, e.innerHTML]));
const FOCUSABLE = "a[href], button, summary, input:not([type=hidden]), [tabindex]";

// Tells a control from the others in its part, even after the list around it has changed.
function identity(control) {
  const owner = control.closest("[id]").id;
  return [owner, control.tagName, control.tagName === "SUMMARY" || control.textContent].join("|");
}

function replace(part, fresh) {
  const focused = part.contains(document.activeElement) && identity(document.activeElement);
  const opened = [...part.querySelectorAll("details[id]")].map((each) => [each.id, each.open]);
  sent.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  for (const [id, open] of opened) document.getElementById(id)?.toggleAttribute("open", open);
  if (!focused) return;
  const same = [...part.querySelectorAll(FOCUSABLE)].find((each) => identity(each) === focused);
  if (!same) part.tabIndex = -1;
  (same ?? part).focus({ preventScroll: true });
}

function apply(page) {
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    if (part && sent.get(fresh.id) !== fresh.innerHTML) replace(part, fresh);
  }
  main.dataset.version = page.querySelector("main").dataset.version ?? "";
  if (document.title !== page.title) announcer.textContent = document.title = page.title;
}

// Says whether it is worth asking again.
async function refresh() {
  const reply = await fetch(location.href, {
    headers: { "Truegreen-Version": main.dataset.version ?? "" },
    redirect: "manual",
    signal: AbortSignal.timeout(20000),
  });
  if (reply.type === "opaqueredirect" || reply.status === 404) return false;
  if (!reply.ok) throw new Error(reply.statusText);
  if (reply.status !== 204) apply(new DOMParser().parseFromString(await reply.text(), "text/html"));
  return true;
}

function show(text, isLive) {
  if (note.textContent !== text) note.textContent = text;
  note.classList.toggle("is-live", isLive);
}

async function keepUpToDate() {
  for (;;) {
    await new Promise((wake) => setTimeout(wake, main.dataset.refresh * 1000));
    if (document.hidden) continue;
    try {
      if (!(await refresh())) return show("No longer updating. Reload to sign in again.", false);
      show("Live", true);
    } catch {
      show("Out of date. Trying again…", false);
    }
  }
}

if (main) {
  show("Live", true);
  keepUpToDate();
}
