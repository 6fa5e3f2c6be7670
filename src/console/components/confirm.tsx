import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { ApiError } from '../api/client.ts';
import { useAsyncAction } from '../api/hooks.ts';
import { Notice } from './status.tsx';

interface ConfirmProps {
  label: string;
  question: string;
  /** The text of the dialog, which says what will happen. */
  children: ComponentChildren;
  onConfirm(): Promise<unknown>;
}

/** A button for an action that cannot be undone. It asks for confirmation in a dialog. */
export function ConfirmButton({ label, question, children, onConfirm }: ConfirmProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAsyncAction();
  const close = (): void => dialog.current?.close();
  // If no response came, the action may have happened, and repeating it may do more. So the button is disabled until
  // the user has closed the dialog and seen the page.
  const [isUncertain, setUncertain] = useState(false);
  function open(): void {
    setUncertain(false);
    dialog.current?.showModal();
  }
  function confirm(): void {
    action.run(() =>
      onConfirm().then(close, (error: ApiError) => {
        if (!error.isUncertain) throw error;
        setUncertain(true);
      }),
    );
  }
  return (
    <>
      <button type="button" class="danger" onClick={open}>
        {label}
      </button>
      <dialog ref={dialog} aria-label={question}>
        <div class="stack">
          <h2>{question}</h2>
          <p>{children}</p>
          {action.error && <Notice tone="failed">{action.error.message}</Notice>}
          {isUncertain && (
            <Notice tone="waiting">No reply came, so this may have been done. The page will show it if it was.</Notice>
          )}
          <div class="row form-actions">
            <button type="button" onClick={close}>
              Go back
            </button>
            <button type="button" class="danger" aria-busy={action.busy} disabled={isUncertain} onClick={confirm}>
              {label}
            </button>
          </div>
        </div>
      </dialog>
    </>
  );
}
