// Step through the greedy defence. The page holds every step, so playing asks the server nothing.
const WHOLE_PLAY = 20_000;
const SLOWEST_FRAME = 600;

export function playGreedy(box, remember) {
  const steps = JSON.parse(box.querySelector("script").textContent);
  const slider = box.querySelector("[type=range]");
  const play = box.querySelector("[data-play]");
  const stats = box.querySelector(".stats");
  const castles = box.querySelectorAll(".castle");
  const sets = box.querySelectorAll(".sets li");
  const last = steps.length - 1;
  const tallest = Math.max(...steps[last].defence);
  let timer = null;

  const write = (element, number) => (element.textContent = number.toLocaleString("en"));

  function show(placed) {
    slider.value = placed;
    const step = steps[slider.value];
    const figures = { ...step, count: step.cheapest_sets.length };
    for (const figure of stats.querySelectorAll("dd")) write(figure, figures[figure.dataset.shows]);
    castles.forEach((castle, index) => {
      castle.classList.toggle("newest", index === step.added_to);
      castle.querySelector(".held").setAttribute("height", (100 * step.defence[index]) / tallest);
      write(castle.querySelector("[data-held]"), step.defence[index]);
      write(castle.querySelector("[data-sets]"), step.appearances[index]);
    });
    const cheapest = new Set(step.cheapest_sets);
    sets.forEach((set, index) => set.classList.toggle("cheapest", cheapest.has(index)));
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
    stats.setAttribute("aria-live", "polite");
  }

  function stopAt(placed) {
    pause();
    show(placed);
    remember({ placed: slider.value });
  }

  function advance() {
    const next = slider.valueAsNumber + 1;
    (next < last ? show : stopAt)(next);
  }

  play.addEventListener("click", () => {
    if (timer) return stopAt(slider.value);
    stats.setAttribute("aria-live", "off");
    if (slider.valueAsNumber === last) show(0);
    play.textContent = "Pause";
    timer = setInterval(advance, Math.min(WHOLE_PLAY / last, SLOWEST_FRAME));
  });
  slider.addEventListener("input", () => {
    pause();
    show(slider.value);
  });
  slider.addEventListener("change", () => stopAt(slider.value));
  for (const button of box.querySelectorAll("[data-move]")) {
    button.addEventListener("click", () => stopAt(slider.valueAsNumber + Number(button.dataset.move)));
  }
}
