// The panel beside the editor. It previews the edits as a diff with its diagnostics and risks, and has the save form.
import type { VNode } from 'preact';
import type { Conflict, Edit, Preview } from '../../plan/proposal.ts';
import { Panel } from '../components/page.tsx';
import { EmptyState, Notice } from '../components/status.tsx';
import { TextWithCode } from '../components/text.tsx';
import { EscapedText } from '../components/value.tsx';
import { editTargetKey, type ProposalDraft } from './draft.ts';
import type { EditingProps } from './field.tsx';
import { SaveForm } from './save.tsx';

export function PreviewPanel({ draft, previewState, base }: EditingProps & { base: string }): VNode {
  const { edits, sent, saved } = draft;
  const { preview, rejected, error, isCurrent, retry } = previewState;
  if (edits.length === 0 && !sent) {
    return (
      <Panel title="Your change" flush>
        <div role="status">
          {saved ? (
            <EmptyState icon="completed" title={`Saved to ${saved.branch}`}>
              <p>Nothing is deployed until the branch is merged. To send it for review:</p>
              <code>git push origin {saved.branch}</code>
            </EmptyState>
          ) : (
            <EmptyState icon="edit" title="No edits yet">
              Move or open a step, or change a variable, to see the diff.
            </EmptyState>
          )}
        </div>
      </Panel>
    );
  }
  const discard = (
    <button type="button" class="quiet small" onClick={draft.discard}>
      Discard all
    </button>
  );
  return (
    <Panel title="Your change" aside={discard}>
      {saved && <Notice tone="completed">Saved to {saved.branch}. The edits below are not on that branch.</Notice>}
      <div class="stack edit-report" aria-busy={!isCurrent}>
        {error && (
          <Notice tone="failed">
            <TextWithCode text={error.message} />{' '}
            <button type="button" class="small" onClick={retry}>
              Try again
            </button>
          </Notice>
        )}
        {rejected.map(([edit, message, conflict]) => (
          <RejectedEdit key={editTargetKey(edit)} {...{ draft, edit, message, conflict }} />
        ))}
        {preview ? <PreviewReport preview={preview} /> : !error && !isCurrent && <p class="hint">Checking…</p>}
      </div>
      <SaveForm draft={draft} base={base} isReady={isCurrent && preview?.ok === true} />
    </Panel>
  );
}

function RejectedEdit(props: { draft: ProposalDraft; edit: Edit; message: string; conflict?: Conflict }): VNode {
  const { draft, edit, message, conflict } = props;
  const override = conflict?.override;
  return (
    <Notice tone="failed">
      <TextWithCode text={message} />
      {conflict && (
        <dl class="edit-conflict">
          {Object.entries({ Theirs: conflict.theirs, Yours: conflict.mine }).map(([side, text]) => (
            <div key={side}>
              <dt>{side}</dt>
              <dd>
                {text ? (
                  <pre>
                    <EscapedText>{text}</EscapedText>
                  </pre>
                ) : (
                  <em>None</em>
                )}
              </dd>
            </div>
          ))}
        </dl>
      )}
      <div class="row edit-choices">
        <button type="button" class="small" onClick={() => draft.drop(edit)}>
          {conflict ? 'Keep theirs' : 'Drop this edit'}
        </button>
        {override && (
          <button type="button" class="small" onClick={() => draft.replace([[edit, override]])}>
            Use yours
          </button>
        )}
      </div>
    </Notice>
  );
}

function PreviewReport({
  preview: { verdict: summary, findings: diagnostics, sections, files, rejected },
}: {
  preview: Preview;
}): VNode {
  return (
    <>
      {(rejected.length === 0 || files.length > 0) && (
        <strong role="status">{rejected.length > 0 ? `Of the other edits: ${summary}` : summary}.</strong>
      )}
      {diagnostics.map(({ severity, file, line, message, hint = '' }, index) => (
        <Notice key={index} tone={severity === 'error' ? 'failed' : 'waiting'}>
          <TextWithCode text={`${message} ${hint}`} />
          <p class="hint">{`${file}:${line}`}</p>
        </Notice>
      ))}
      {sections.map(({ title, entries }) => (
        <section key={title} class="edit-section">
          <h3>{title}</h3>
          {entries.map(({ text, lines }, index) =>
            title === 'Risks' || title === 'Breaking' ? (
              <Notice key={index} tone="waiting">
                <TextWithCode text={text} />
              </Notice>
            ) : (
              <div key={index}>
                <TextWithCode text={text} />
                {lines.length > 0 && <Patch lines={lines} />}
              </div>
            ),
          )}
        </section>
      ))}
      {files.map(({ path, patch }) => (
        <details key={path} class="edit-section" open>
          <summary class="mono">{path}</summary>
          <Patch lines={patch.trimEnd().split(/\r?\n/).slice(2)} />
        </details>
      ))}
    </>
  );
}

const TONES: Record<string, string> = { '+': 'is-completed', '-': 'is-failed', '@': 'is-skipped' };

function Patch({ lines }: { lines: string[] }): VNode {
  return (
    <pre class="patch">
      {lines.map((line, index) => (
        <span key={index} class={TONES[line.charAt(0)]}>
          <EscapedText>{line}</EscapedText>
        </span>
      ))}
    </pre>
  );
}
