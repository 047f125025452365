// Follows a class or a duel. Pages are fetched and swapped in, so that a lost connection loses nothing.
import { watchBoard } from "./board.js";
import { keepDrafts } from "./drafts.js";
import { countDownFrom, dataOf, listen, parse, request } from "./live.js";

// Each wait is random, so that a hall's phones neither poll nor fetch at the same instant.
const POLL_MS = [1500, 3000];
const WAKE_MS = [0, 500];
const AT_ONCE = [0, 0];
// Nobody is waiting to see that a round has closed, and the server is busy scoring it.
const CLOSED_MS = [1000, 3000];

const state = () => document.querySelector("[data-poll]").dataset;
// The server then sends only the part that is swapped in, less what it knows the page to have.
const headers = () => ({ "X-Requested-With": "fetch", "X-Shown-Entry": state().shownEntry ?? "" });
let unsent = null;
let pushed = null; // News that has not been acted on yet.
let busy = false;
let timer;

function say(name) {
  const notice = document.querySelector("[data-connection]");
  const text = notice.dataset[name] ?? "";
  notice.hidden = !text;
  if (notice.textContent !== text) notice.textContent = text;
}

function show({ text }, { ifNew = false, form = null } = {}) {
  const main = parse(text).querySelector("main");
  // Shut out, or the contest has gone. The server's own page says which.
  if (!main?.querySelector("[data-poll]")) return location.assign(state().page);
  const sent = main.querySelector("[data-replaces-form]");
  if (sent) return form.replaceWith(sent);
  // News can be older than the page, and what is being typed must not be swept away for it.
  if (ifNew && main.querySelector("[data-poll]").dataset.version === state().version) return;
  for (const gap of main.querySelectorAll("[data-as-before]")) gap.replaceWith(...document.querySelectorAll(gap.dataset.asBefore));
  document.querySelector("main").replaceWith(main);
  isListening();
  history.replaceState(null, "", state().page);
  main.querySelectorAll(".board").forEach(watchBoard);
  keepDrafts();
  countDownFrom(state().seconds);
  main.tabIndex = -1;
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function step() {
  const sending = unsent;
  if (sending) {
    // Sending a form twice stores it once, so it is safe to try until there is an answer.
    const answer = await request(sending.url, { method: "POST", body: sending.body, headers: headers() });
    if (unsent === sending) unsent = null;
    if (answer.ok) return show(answer, sending);
    return sending.form.submit(); // The browser shows the refusal, and Back has the form.
  }
  const news = pushed;
  if (!news && isListening()) return;
  const pulse = news ?? (await poll());
  if (pulse.version !== state().version) {
    const page = await request(state().page, { headers: headers() });
    if (unsent) return;
    show(page, { ifNew: true });
  } else if (!news) keepTime(pulse);
  if (pushed === news) pushed = null;
}

async function poll() {
  const answer = await request(state().poll);
  return answer.ok ? JSON.parse(answer.text) : {};
}

// A duel's news has no time in it, since its deadline moves only with its version.
const keepTime = (pulse) => "seconds_left" in pulse && countDownFrom(pulse.seconds_left);

function hear(pulse) {
  pushed = pulse;
  if (pulse.version === state().version) keepTime(pulse);
  followIn(urgency());
}

function urgency() {
  if (unsent) return AT_ONCE;
  if (!pushed || document.hidden) return POLL_MS;
  return pushed.phase === "closed" ? CLOSED_MS : AT_ONCE;
}

async function follow() {
  if (busy) return;
  busy = true;
  let failed = false;
  try {
    if (unsent || !document.hidden) await step();
    say(unsent && "sending");
  } catch {
    failed = true;
    say(unsent ? "unsent" : "lost");
  }
  busy = false;
  followIn(failed ? POLL_MS : urgency());
}

function followIn([least, most]) {
  clearTimeout(timer);
  timer = setTimeout(follow, least + Math.random() * (most - least));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const url = form.getAttribute("action") ?? "";
  if (!url.startsWith(state().page)) return;
  event.preventDefault();
  unsent = { form, url, body: dataOf(form, event.submitter) };
  document.querySelector("main > .notice.success")?.remove(); // It was about the last one.
  say("sending");
  follow();
}, true);

document.addEventListener("visibilitychange", () => followIn(WAKE_MS));
addEventListener("online", () => followIn(WAKE_MS));
addEventListener("pageshow", ({ persisted }) => followIn(persisted ? WAKE_MS : POLL_MS));
const isListening = listen(() => state().poll, hear);
countDownFrom(state().seconds);
followIn(POLL_MS);
