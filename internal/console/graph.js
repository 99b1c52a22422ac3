import { html, svg } from "./dom.js";

const row = 84, boxWidth = 150, boxHeight = 30, left = 70;

// drawWorkflow stacks the states from the start down. A step to the next state
// runs straight, and any other bends out to the side.
export function drawWorkflow({ start, steps, proved }) {
  const states = [start];
  for (const state of states) {
    for (const step of steps) if (step.from === state && !states.includes(step.to)) states.push(step.to);
  }
  for (const state of steps.flatMap((step) => [step.from, step.to])) if (!states.includes(state)) states.push(state);

  const top = (state) => 16 + row * states.indexOf(state);
  const edges = Map.groupBy(steps, (step) => JSON.stringify([step.from, step.to]));
  const arrows = [...edges.values()].map((same) => {
    const [from, to] = [top(same[0].from), top(same[0].to)];
    const label = same.map((step) => step.tool).join(", ");
    const middle = left + boxWidth / 2, right = left + boxWidth;
    if (to - from === row) {
      return [svg("path", { d: `M${middle} ${from + boxHeight} V${to - 2}` }), svg("text", { x: middle + 8, y: from + boxHeight + 30 }, label)];
    }
    const bend = 36 + 14 * Math.abs(to - from) / row;
    return [
      svg("path", { d: `M${right} ${from + 7} C${right + bend} ${from - 4} ${right + bend} ${to + 34} ${right + 2} ${to + 23}` }),
      svg("text", { x: right + bend * 0.8, y: (from + to) / 2 + 19 }, label),
    ];
  });
  const boxes = states.map((state) => [
    svg("rect", { x: left, y: top(state), width: boxWidth, height: boxHeight, rx: 15, class: state === start ? "start" : "" }),
    svg("text", { x: left + boxWidth / 2, y: top(state) + 20, class: "state" }, state),
  ]);
  const head = svg("marker", { id: "head", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" },
    svg("polygon", { points: "0,0 8,4 0,8" }));
  return html("div", {},
    svg("svg", { viewBox: `50 0 340 ${row * states.length - 24}`, role: "img", "aria-label": "The workflow" }, head, arrows, boxes),
    proved.map((claim) => html("p", { class: "quiet" }, `Proved: ${claim}, within one run`)));
}
