// The detail pages, each named by the first part of the address after "#/".

const regimeOf = (index, arm) => `${arm} (${index.design.arms[arm].regime})`;

async function compareView(arm, baseline, group) {
  const index = await blob("index");
  const inGroup = (world) => group === "overall" || index.design.groups[world] === group;
  const changes = index.changes.filter((each) => each.arm === arm && each.baseline === baseline && inGroup(each.world));
  const section = (kind) => {
    const rows = changes.flatMap(({ world, repeat, [kind]: tasks }) =>
      tasks.map((task) => [link(task, "task", arm, world, repeat, task, baseline), world, repeat]),
    );
    const content = rows.length ? table(["Task", "World", "Repeat"], rows) : el("p.quiet", "None.");
    return el(`section.${kind}`, el("h3", `Tasks ${kind}: ${rows.length}`), content);
  };
  const title = `${regimeOf(index, arm)} against ${regimeOf(index, baseline)}, ${group}`;
  return [el("h2", title), el("div.attempts", section("gained"), section("lost"))];
}

async function taskView(arm, world, repeat, task, baseline) {
  const arms = baseline ? [arm, baseline] : [arm];
  const sections = await Promise.all(arms.map((each) => taskOfArm(each, world, repeat, task)));
  return [el("h2", `Task ${task} in ${world}, repeat ${repeat}`), sections];
}

async function taskOfArm(arm, world, repeat, task) {
  const [index, deployed] = await Promise.all([blob("index"), blob("run", arm, world, repeat)]);
  const heading = el("h3", link(regimeOf(index, arm), "run", arm, world, repeat));
  const scored = deployed.scores?.tasks.find((each) => each.task === task);
  if (deployed.candidates) return [heading, el("p", "Its selected program: ", truthTag(scored?.attempts[0]))];
  const position = deployed.tasks.indexOf(task);
  const runs = await blob("run", arm, world, repeat, Math.floor(position / index.tasksPerBlob));
  const run = runs[position % index.tasksPerBlob];
  const cards = run.attempts.map((each, n) => attemptCard(each, n, n === run.kept, scored?.attempts[n]));
  return el(
    "section.arm",
    heading,
    el("p.why", `Why attempt ${run.kept + 1} was kept: ${run.why_kept}`),
    run.skipped.length > 0 && el("p.notice", `Skipped for want of a usable reply: ${run.skipped.join(", ")}`),
    run.lessons.length > 0 && titled("h4", "Lessons used", lessonsView(run.lessons)),
    el("div.attempts", cards),
  );
}

async function runView(arm, world, repeat) {
  const [index, deployed] = await Promise.all([blob("index"), blob("run", arm, world, repeat)]);
  const scores = new Map(deployed.scores?.tasks.map((each) => [each.task, each]));
  const rows = deployed.tasks.map((task) => {
    const { attempts = [], kept = 0 } = scores.get(task) ?? {};
    const verdicts = attempts.map((attempt) => attempt.verdict ?? "not judged").join(", ");
    return [link(task, "task", arm, world, repeat, task), verdicts, attempts.length ? kept + 1 : null, truthTag(attempts[kept])];
  });
  const reward = (at) => `, true reward ${fixed(deployed.scores?.candidates[at]?.reward, 3)}`;
  return [
    el("h2", `${regimeOf(index, arm)} in ${world}, repeat ${repeat}`),
    titled("h3", "Tasks", rows.length > 0 && table(["Task", "Verdicts", "Kept attempt", "Truth"], rows)),
    titled("h3", "Suite", deployed.suite && suiteView(deployed.suite)),
    deployed.revisions?.map((each) => folded(`Revised after ${each.after_tasks} tasks`, () => suiteView(each.suite))),
    titled("h3", "Lessons after the last task", deployed.lessons && lessonsView(deployed.lessons.lessons)),
    titled("h3", "Playbook after the last task", deployed.playbook && playbookView(deployed.playbook.bullets)),
    titled("h3", "Programs", deployed.candidates && candidatesView(deployed.candidates, reward)),
  ];
}

async function assetView(key, world) {
  const asset = await blob("asset", key, world);
  const validation = (at) =>
    asset.validation_mae &&
    `, validation MAE ${fixed(asset.validation_mae[at], 3)}${asset.candidates[at].round === asset.selected ? ", selected" : ""}`;
  return [
    el("h2", `${key} for ${world}`),
    asset.decision && calibrationView(asset),
    titled("h3", "Frozen suite", asset.suite && suiteView(asset.suite)),
    asset.lessons && lessonsView(asset.lessons),
    asset.bullets && playbookView(asset.bullets),
    asset.candidates && candidatesView(asset.candidates, validation),
  ];
}

const VIEWS = new Map(Object.entries({ compare: compareView, task: taskView, run: runView, asset: assetView }));

async function route() {
  const address = location.hash;
  const [, name, ...parts] = address.split("/");
  const [overview, detail] = ["overview", "detail"].map((id) => document.getElementById(id));
  const view = VIEWS.get(name);
  const failed = (error) => el("p.notice", error.message);
  const content = view && (await view(...parts.map(decodeURIComponent)).catch(failed));
  if (location.hash !== address) return; // The reader has moved on meanwhile.
  detail.replaceChildren(el("div", content));
  [overview.hidden, detail.hidden] = [Boolean(view), !view];
  if (view) scrollTo(0, 0);
  else document.getElementById(address.slice(1))?.scrollIntoView();
}

addEventListener("hashchange", route);
route();
