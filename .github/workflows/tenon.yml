name: Tenon

# Two pull requests can each pass and yet, together, deprecate and use one tool: the merged result is gated too.
on:
  pull_request:
  merge_group:
  push:
    branches: [main, master]

env:
  # The folder with tenon.yaml, from the repository's root.
  CATALOG: .

permissions:
  contents: read

# An older run of a pull request must not write its comment over a newer one's.
concurrency:
  group: ${{ github.workflow }} ${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

jobs:
  # Require this check in the branch rule. Give it no `if` and no `needs`: a skipped job counts as a success.
  gate:
    name: ${{ github.workflow }} gate
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      report: ${{ steps.report.outcome }}
    defaults:
      run:
        shell: bash
        working-directory: ${{ env.CATALOG }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false

      # The command is the one that package-lock.json pins. It is never fetched from a registry by its name.
      - name: Install
        run: |
          if [[ -f "$(npm prefix)/package.json" ]]; then (cd "$(npm prefix)" && npm ci); fi
          if ! command=$(node -p "require.resolve('tenon/cli')" 2> /dev/null); then
            echo "::error::Tenon is not installed. Add its tarball or git URL with npm install --save-dev, and commit package.json and package-lock.json."
            exit 2
          fi
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$command" "$RUNNER_TEMP/bin/tenon"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: Validate
        run: |
          # Without the file, Tenon would look further up and could pass another catalog in this one's place.
          [[ -f tenon.yaml ]] || { echo "::error::The folder that CATALOG names has no tenon.yaml."; exit 2; }
          tenon validate --format github

      # Before the tests, which run the catalog's code. `stop-commands` keeps a catalog's text from steering the runner.
      - name: Build
        run: |
          echo "::stop-commands::$RANDOM$RANDOM$RANDOM"
          tenon build --out "$RUNNER_TEMP/release"
          # An artifact alone would lose hidden files and the right to execute.
          tar -czf "$RUNNER_TEMP/release.tgz" -C "$RUNNER_TEMP/release" .

      - name: Test
        run: |
          echo "::stop-commands::$RANDOM$RANDOM$RANDOM"
          tenon test

      # HEAD is the pull request merged into its base, so its first parent is the base.
      # The replay plays the base's tests on both sides from their mocks, and calls no tool or model.
      - name: Diff
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: |
          echo "::stop-commands::$RANDOM$RANDOM$RANDOM"
          report="$RUNNER_TEMP/report.md"
          status=0
          tenon diff HEAD^1 HEAD --replay --runs 0 --format markdown > "$report" || status=$?
          [[ -s $report ]] || echo "**There is no diff for this commit.** The gate's log says why." > "$report"
          cat "$report" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"

      - name: Hand the diff to the comment job
        id: report
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: ${{ runner.temp }}/report.md
          if-no-files-found: error
          overwrite: true
          retention-days: 7

      - name: Upload the release
        if: ${{ github.event_name == 'push' }}
        uses: actions/upload-artifact@v6
        with:
          name: release
          path: ${{ runner.temp }}/release.tgz
          if-no-files-found: error
          overwrite: true

  # The only job that has the models' keys, so it never runs for a fork. Require its check to block a change for the
  # worse. On the default branch it only fills the cache that pull requests start from.
  evaluate:
    name: ${{ github.workflow }} evaluate
    needs: gate
    if: ${{ github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
        working-directory: ${{ env.CATALOG }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false

      - name: Install
        run: |
          if [[ -f "$(npm prefix)/package.json" ]]; then (cd "$(npm prefix)" && npm ci); fi
          if ! command=$(node -p "require.resolve('tenon/cli')" 2> /dev/null); then
            echo "::error::Tenon is not installed. Add its tarball or git URL with npm install --save-dev, and commit package.json and package-lock.json."
            exit 2
          fi
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$command" "$RUNNER_TEMP/bin/tenon"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/tenon/replies
          key: tenon-replies ${{ github.workflow }} ${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: tenon-replies ${{ github.workflow }}

      - name: Evaluate
        id: evaluate
        # Add whatever else the catalog's models and live tools read.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
          MODEL_NAME: ${{ vars.MODEL_NAME }}
          MODEL_URL: ${{ vars.MODEL_URL }}
          EVENT: ${{ github.event_name }}
        run: |
          echo "::stop-commands::$RANDOM$RANDOM$RANDOM"
          if [[ $EVENT == push ]]; then
            # The first commit has no parent to compare with.
            if git rev-parse --verify --quiet HEAD^1; then tenon diff HEAD^1 HEAD --eval --trust-models; fi
            exit
          fi
          report="$RUNNER_TEMP/report.md"
          status=0
          tenon diff HEAD^1 HEAD --replay --runs 0 --eval --fail-on regression --format markdown > "$report" || status=$?
          [[ -s $report ]] || echo "**The evaluation could not be run.** Its log says why, and the gate's summary has the diff." > "$report"
          cat "$report" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"

      - uses: actions/cache/save@v4
        if: ${{ always() && steps.evaluate.outcome != 'skipped' }}
        with:
          path: ~/.cache/tenon/replies
          key: tenon-replies ${{ github.workflow }} ${{ github.run_id }}-${{ github.run_attempt }}

      - name: Replace the gate's diff with this one
        if: ${{ !cancelled() && github.event_name == 'pull_request' && steps.evaluate.outcome != 'skipped' }}
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: ${{ runner.temp }}/report.md
          if-no-files-found: error
          overwrite: true
          retention-days: 7

  # A job of its own, so that the token that can write never meets the catalog's code or its npm packages.
  # A fork's token cannot write at all: there, the gate's summary has the diff.
  comment:
    name: ${{ github.workflow }} comment
    needs: [gate, evaluate]
    if: ${{ !cancelled() && needs.gate.outputs.report == 'success' && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: report
      - name: Comment
        env:
          ISSUES: ${{ github.api_url }}/repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
          TOKEN: ${{ github.token }}
        shell: node {0}
        run: |
          const { CATALOG, ISSUES, NUMBER, TOKEN } = process.env;
          const marker = `<!-- tenon diff ${encodeURIComponent(CATALOG)} -->\n`;
          const isOurs = ({ user, body }) => user?.login === 'github-actions[bot]' && body.startsWith(marker);

          async function request(method, path, content) {
            const headers = { authorization: `Bearer ${TOKEN}`, accept: 'application/vnd.github+json' };
            const response = await fetch(`${ISSUES}/${path}`, { method, headers, body: JSON.stringify(content) });
            if (!response.ok) throw new Error(`GitHub answered ${response.status} to ${method} ${path}.`);
            return response.json();
          }

          async function findEarlier(page = 1) {
            const comments = await request('GET', `${NUMBER}/comments?per_page=100&page=${page}`);
            return comments.find(isOurs) ?? (comments.length === 100 ? findEarlier(page + 1) : undefined);
          }

          async function comment() {
            const body = marker + require('node:fs').readFileSync('report.md', 'utf8');
            const earlier = await findEarlier();
            if (earlier) await request('PATCH', `comments/${earlier.id}`, { body });
            else await request('POST', `${NUMBER}/comments`, { body });
          }

          comment().catch((error) => {
            console.log(`::error::${error.message} The diff is in the gate's summary.`);
            process.exitCode = 1;
          });
