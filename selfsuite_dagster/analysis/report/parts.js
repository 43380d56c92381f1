// One function for each kind of record.

function truthTag(score) {
  if (score?.success == null) return tag("no ground truth");
  return tag(`${score.success ? "right" : "wrong"} (reward ${fixed(score.reward)})`);
}

function attemptCard({ attempt, verdict, feedback }, number, kept, score) {
  const readBack = { unsupported: "This world has none.", no_state: "It failed." }[attempt.read_back.status];
  const writes = attempt.writes.map(callText).join("\n");
  return el(
    "div.attempt",
    el("h3", `Attempt ${number + 1}`, kept && tag("kept"), truthTag(score)),
    el("div.quiet", `Ended by ${attempt.ending.replace("_", " ")}`, attempt.irreversible && "; its writes were real"),
    titled("h4", "Feedback given before it", feedback && text(feedback)),
    titled("h4", "Verdict", verdict ? verdictView(verdict) : el("div.quiet", "Not judged.")),
    titled("h4", "Brief", verdict?.brief && briefView(verdict.brief)),
    titled("h4", "Writes", writes && el("pre", writes)),
    titled("h4", "Read-back", readBack ? el("div.quiet", readBack) : el("div.turn", el("pre", attempt.read_back.text))),
    titled("h4", "Transcript", el("div.transcript", attempt.messages.map(turnView))),
  );
}

function verdictView(verdict) {
  const judges = verdict.judges.map((judge) => {
    const word = judge.abstained ? `abstained (${judge.abstained.replace("_", " ")})` : judge.passed ? "pass" : "fail";
    return el("div.judge", el("strong", judge.judge), " ", tag(word), ` ${fixed(judge.score)}`, text(judge.reason));
  });
  const missing = verdict.missing_actions.map((action) => `Never happened: ${action}`);
  return el("div", tag(verdict.outcome), ` score ${fixed(verdict.score)}`, judges, listed(missing));
}

function briefView(brief) {
  const item = (each) => [`${each.kind.replace("_", " ")}: ${each.text} `, el("span.quiet", `“${each.quote}”`)];
  const dropped = brief.dropped.length > 0 && folded("Dropped as ungrounded", () => listed(brief.dropped.map(item)));
  const empty = el("div.quiet", brief.unreadable ? "The model gave no usable brief." : "It has no items.");
  return el("div", listed(brief.items.map(item)) ?? empty, dropped);
}

const callText = (call) => `${call.name}(${call.arguments})`;

function turnView(message) {
  const speaker = { system: "system", user: "customer", assistant: "agent", tool: "tool result" }[message.role];
  const label = message.private ? "customer's own tool, unseen by the agent" : message.error ? "tool error" : speaker;
  const isProse = message.role === "user" || message.role === "assistant";
  return el(
    `div.turn.${message.role}`,
    el("div.quiet", label),
    isProse ? text(message.content) : el("pre", message.content),
    message.tool_calls.map((call) => el("pre", callText(call))),
  );
}

function suiteView(suite) {
  const judges = suite.judges.map((judge) =>
    folded(`${judge.name} (${judge.folding}, weight ${judge.weight})`, () => [
      el("pre", judge.system_prompt),
      el("pre", judge.user_template),
    ]),
  );
  return el(
    "div",
    el("p", `Passes when no veto fails and the ${suite.aggregation} of the soft scores is at least ${suite.threshold}.`),
    titled("h4", "Judges", judges),
    titled("h4", "Brief policy", text(suite.brief_policy)),
    titled("h4", "Task families", listed(suite.families.map((family) => `${family.name}: ${family.description}`))),
    titled("h4", "Feedback", text(suite.retry.feedback)),
  );
}

function calibrationView(calibration) {
  const rows = ["authored_fit", "authored_gate", "proposal_fit", "proposal_gate"]
    .filter((name) => calibration[name])
    .map((name) => [`${name.replace("_", " suite, ")} tasks`, ...Object.values(calibration[name])]);
  const headings = ["Attempts", ...Object.keys(calibration.authored_fit).map((name) => name.replace("_", " "))];
  return [el("p", `Decision: ${calibration.decision}.`), table(headings, rows)];
}

function lessonsView(lessons) {
  if (!lessons.length) return el("p.quiet", "None.");
  const row = (each) => [text(each.text), each.polarity, each.family, each.uses, each.helps, each.hurts];
  return table(["Lesson", "Polarity", "Family", "Uses", "Helps", "Hurts"], lessons.map(row));
}

function playbookView(bullets) {
  const row = (each) => [text(each.text), each.section, each.helpful, each.harmful];
  return table(["Bullet", "Section", "Helpful", "Harmful"], bullets.map(row));
}

// `measures` gives what was found out afterwards about the candidate at an index.
function candidatesView(candidates, measures) {
  return candidates.map((candidate, index) => {
    const fate = candidate.promoted ? "promoted" : candidate.rejection ? "rejected" : "not promoted";
    const label = [`Round ${candidate.round} (${candidate.proposer}): score ${fixed(candidate.score, 3)}`];
    return folded([label, measures(index), " ", tag(fate)], () => [
      text(candidate.summary),
      candidate.rejection && el("p.notice.text", candidate.rejection),
      candidate.diff && titled("h4", `Changes since round ${candidate.parent}`, diffView(candidate.diff)),
      folded("Whole program", () => el("pre", candidate.code)),
    ]);
  });
}

function diffView(diff) {
  const kinds = new Map([["+", "div.added"], ["-", "div.removed"]]);
  return el("pre.diff", diff.split("\n").map((line) => el(kinds.get(line[0]) ?? "div", line)));
}
