// Redraw a running bot's chart each time that job.js hears from the server.
const frame = document.querySelector("[data-live-chart]");
let fetching = false;

async function redraw() {
  // A new drawing would take the table of figures from under somebody who is reading it.
  if (fetching || frame.querySelector("details[open], :focus")) return;
  fetching = true;
  try {
    const response = await fetch(frame.dataset.liveChart);
    if (response.ok) frame.innerHTML = await response.text();
  } catch {
    // The progress bar reports an outage, and the next answer brings another try.
  } finally {
    fetching = false;
  }
}

if (frame) document.addEventListener("job", redraw);
