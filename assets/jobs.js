// Keeps the background callback of app/ui/job_bar.py following: Dash gives it up without a word
// when the server was restarted or the laptop slept.
(() => {
  const dash = (window.dash_clientside ??= {});
  const PAUSE_MS = 1000;
  let watch, timer;

  dash.jobs = {
    resume(given, following) {
      if (dash.callback_context.triggered.some(({ prop_id }) => prop_id === "job-watch.data")) watch = given;
      clearTimeout(timer);
      const again = () => watch && dash.set_props("job-watch", { data: { ...watch, at: Date.now() } });
      if (following === false) timer = setTimeout(again, PAUSE_MS);
    },
    ended(ending) {
      if (ending.refused) return dash.shell.notify(ending.refused);
      if (ending.question) return dash.set_props("fit-question", { data: ending.question });
      if (ending.abandoned) return;
      watch = null;
      if (ending.state) dash.set_props("job-state", { data: ending.state });
      if (ending.rebuild || ending.url) dash.shell.go(ending.url);
    },
    show({ bar, statuses }) {
      const elements = dash.callback_context.outputs_list.at(-1);
      const texts = elements.map(({ id }) => statuses[id.job] ?? dash.no_update);
      if (!bar) return [true, ...Array(5).fill(dash.no_update), texts];
      return [false, bar.text, String(bar.fraction), !bar.cancel, bar.url ?? "", !bar.url, texts];
    },
  };
})();
