// Keeps the background callback of app/ui/job_bar.py following: Dash gives it up without a word
// when the server was restarted or the laptop slept.
(() => {
  const dash = (window.dash_clientside ??= {});
  const PAUSE_MS = 1000;
  let timer, keyOfEnded;

  dash.jobs = {
    resume(watch, following) {
      clearTimeout(timer);
      if (following || !watch) return;
      const again = () => watch.key !== keyOfEnded && dash.set_props("job-watch", { data: { ...watch, at: Date.now() } });
      timer = setTimeout(again, PAUSE_MS);
    },
    ended(ending, watch) {
      if (ending.refused) return dash.shell.notify(ending.refused);
      if (ending.question) return dash.set_props("fit-question", { data: ending.question });
      if (ending.abandoned) return;
      keyOfEnded = watch?.key;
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
