// Times on the reader's own clock, and the countdown to a deadline.
export function showLocalTime(time) {
  const parts = { weekday: "short", day: "numeric", month: "short", year: "numeric" };
  const clock = { hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
  if ("seconds" in time.dataset) clock.second = "2-digit";
  // The browser applies the offset in force at that instant, not today's.
  const when = new Date(time.dateTime);
  const day = when.toLocaleDateString("en-GB", parts).replace(",", "");
  const local = `${day}, ${when.toLocaleTimeString("en-GB", clock)}`;
  const original = time.textContent;
  const hour = (text) => text.match(/\d\d:\d\d/)[0];
  if (hour(local) === hour(original)) return;
  time.title = original;
  time.textContent = local;
  if (time.dataset.local === "both") {
    time.append(" your time", Object.assign(document.createElement("small"), { textContent: original }));
  }
}

export function spell(seconds) {
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  const [days, hours] = [Math.floor(seconds / 86400), Math.floor((seconds % 86400) / 3600)];
  if (days) return `${days} d ${hours} h`;
  return `${hours ? `${hours}:` : ""}${two((seconds % 3600) / 60)}:${two(seconds % 60)}`;
}

export function watchStatus(box) {
  const countdown = box.querySelector("[data-countdown]");
  // Counted from the server's figure, so a wrong clock in the hall does not matter.
  let end;
  const aim = (seconds) => {
    countdown.parentElement.hidden = seconds === null;
    end = performance.now() + seconds * 1000;
  };
  const tick = () => {
    countdown.textContent = spell(Math.max(0, Math.ceil((end - performance.now()) / 1000)));
  };
  aim(countdown.dataset.countdown ? Number(countdown.dataset.countdown) : null);
  tick();
  setInterval(tick, 250);

  setInterval(async () => {
    const response = document.hidden ? null : await fetch(box.dataset.status).catch(() => null);
    if (!response?.ok) return;
    const status = await response.json();
    if (status.state !== box.dataset.state) return location.reload();
    box.querySelector("[data-entries]").textContent = status.entries.toLocaleString("en");
    aim(status.seconds_left);
  }, 3000);
}

// By the wall clock, because timers stop while a phone sleeps.
export function showWhenLate(notice) {
  const end = Date.now() + notice.dataset.secondsLeft * 1000;
  setInterval(() => (notice.hidden = Date.now() < end), 500);
}
