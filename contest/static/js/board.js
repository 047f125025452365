// The live count of soldiers left. It only advises: the server has the one real validator.
import { helpTyping, listIn, stepsIn } from "./typed-plan.js";

export function watchBoard(board) {
  const army = Number(board.dataset.army);
  const perSoldier = Number(board.dataset.steps);
  const tally = board.querySelector(".tally");
  const inputs = [...board.querySelectorAll(".castle input")];
  const towers = [...board.querySelectorAll(".tower")];
  const game = { castles: inputs.length, soldiers: army / perSoldier, perSoldier };

  const soldiers = (steps) =>
    `${(steps / perSoldier).toLocaleString("en")} soldier${steps === perSoldier ? "" : "s"}`;

  function verdict(left) {
    const faulty = inputs.find((input) => Number.isNaN(stepsIn(input.value, game)));
    if (faulty) {
      const castle = faulty.labels[0].firstChild.textContent.trim();
      const listed = listIn(faulty.value, game).length;
      if (listed) return ["wrong", `${castle} holds a list of ${listed} numbers, for ${inputs.length} castles`];
      const unit = perSoldier === 1 ? "a whole number" : `a number in steps of ${1 / perSoldier}`;
      return ["wrong", `${castle} needs ${unit}, 0 or more`];
    }
    if (left < 0) return ["wrong", `${soldiers(-left)} too many`];
    if (left === 0) return ["ready", `All ${soldiers(army)} placed`];
    const mayStayHome = board.dataset.budget === "at_most" && left < army;
    return [mayStayHome ? "ready" : "", `${soldiers(left)} left to place`];
  }

  function update() {
    const plan = inputs.map((input) => stepsIn(input.value, game) || 0);
    const fullTower = Math.max(...plan, Math.min(army, (3.5 * army) / plan.length));
    towers.forEach((tower, castle) => {
      tower.hidden = false;
      tower.style.setProperty("--share", `${(100 * plan[castle]) / fullTower}%`);
    });
    const [mood, text] = verdict(plan.reduce((left, steps) => left - steps, army));
    tally.className = `tally ${mood}`;
    tally.textContent = text;
  }

  helpTyping(inputs, game);
  board.addEventListener("input", update);
  addEventListener("pageshow", update);
  update();
}
