// Written by `tenon types` from the schemas of the tools. Do not edit it.

/** What the handler of a tool is given, with the defaults filled in. */
export type Input<Name extends keyof Tools> = Tools[Name]['input'];
export type Output<Name extends keyof Tools> = Tools[Name]['output'];
export type Handler<Name extends keyof Tools> = (
  input: Input<Name>,
  ctx: HandlerContext<Tools[Name]['secrets']>,
) => Output<Name> | Promise<Output<Name>>;

/** A handler's second argument. */
export interface HandlerContext<Secret extends string = string> {
  /** Aborted when the call times out or is cancelled. Pass it to `fetch` and to child processes. */
  readonly signal: AbortSignal;
  /** The same for every attempt of this call, and different for every other call. */
  readonly idempotencyKey: string;
  /** Counts from 1. */
  readonly attempt: number;
  readonly runId: string;
  /** The values of the secrets that the tool lists under `secrets`. */
  readonly secrets: Readonly<Record<Secret, string>>;
  /** Writes to the log, as `console.log` would. */
  readonly log: (...values: unknown[]) => void;
  /** The absolute path of a file that the tool lists under `files`. */
  readonly file: (path: string) => string;
}

/** What a handler may add to an error that it throws. */
export interface HandlerError extends Error {
  /** The error code that `retry` and `fallback` match on. */
  code?: string;
  /** What expressions read as `error.data`. */
  data?: unknown;
  /** Set this to false if the call had no effect, so that it is safe to repeat. */
  uncertain?: boolean;
}

export interface Tools {
  /** Judge whether a photo is large, bright and sharp enough to render. */
  assess_photo: {
    input: {
      /** A JPEG file, in base64. */
      photo: string;
    };
    output: {
      confidence: number;
      /** What would help most. */
      advice: string;
    };
    secrets: never;
  };
  /** Remove a worktree with all that is in it, after naming a commit by a new branch if one is to be kept. */
  close_worktree: {
    input: {
      git_dir: string;
      /** A folder that open_worktree made. The tools that take one touch no other. */
      worktree: string;
      keep?: {
        branch: string;
        commit: string;
      } | null;
    };
    output: unknown;
    secrets: never;
  };
  /** Make one commit, on no branch, of a worktree's files as they stand, and list how it differs from its base. */
  commit_change: {
    input: {
      git_dir: string;
      /** A folder that open_worktree made. The tools that take one touch no other. */
      worktree: string;
      base: string;
      message: string;
      /** Files, folders or globs, from the repository's root. A * stays within one folder, and ** does not. */
      allowed: string[];
      /** Files, folders or globs, from the repository's root. A * stays within one folder, and ** does not. */
      test_files: string[];
    };
    output: {
      commit: string;
      /** Added, changed or deleted. A rename gives both names. */
      files: string[];
      /** Those that are not allowed. */
      outside: string[];
      /** Those that are test files, in any letter case. */
      tests: string[];
      /** The first million characters of the patch. */
      diff: string;
    };
    secrets: never;
  };
  /** Give a commit the next version in deployments.json, in the folder that WORK_DIR names. Nothing is shipped. */
  deploy_commit: {
    input: {
      commit: string;
    };
    output: {
      version: number;
    };
    secrets: never;
  };
  /** Find the highest degree that a resume's education section names. */
  extract_education: {
    input: {
      /** The lines of a resume, by the heading that they stand under. */
      sections: {
        summary: string[];
        experience: string[];
        education: string[];
        skills: string[];
        other: string[];
      };
    };
    output: {
      /** A level of education, from the lowest to the highest. */
      degree: "none" | "associate" | "bachelor" | "master" | "doctorate";
    };
    secrets: never;
  };
  /** Find the known skills that a resume names, under their usual names. */
  extract_skills: {
    input: {
      /** The lines of a resume, by the heading that they stand under. */
      sections: {
        summary: string[];
        experience: string[];
        education: string[];
        skills: string[];
        other: string[];
      };
    };
    output: {
      names: string[];
    };
    secrets: never;
  };
  /** Find earlier bugs whose work item has a word in it. It gives at most 20. */
  find_bugs: {
    input: {
      word: string;
    };
    output: {
      bug: string;
      history: string[];
    }[];
    secrets: never;
  };
  /** Find a repository's current commit, and the files that differ from it. */
  inspect_repo: {
    input: {
      /** A folder of the repository. */
      repo: string;
    };
    output: {
      /** The same for every way to name the repository. */
      git_dir: string;
      commit: string;
      dirty: string[];
    };
    secrets: never;
  };
  /** List the files in a folder of the repository, at any depth. */
  list_files: {
    input: {
      /** A folder that open_worktree made. The tools that take one touch no other. */
      worktree: string;
      folder: string;
    };
    output: string[];
    secrets: never;
  };
  /** Compare a candidate with one job, or with the job that suits them best. */
  match_job: {
    input: {
      jobs: {
        id: string;
        title: string;
        required: string[];
        preferred: string[];
        /** A level of education, from the lowest to the highest. */
        degree: "none" | "associate" | "bachelor" | "master" | "doctorate";
      }[];
      /** A job's id. Left out, the best match is taken. */
      job?: string;
      skills: string[];
      /** A level of education, from the lowest to the highest. */
      degree: "none" | "associate" | "bachelor" | "master" | "doctorate";
    };
    output: {
      job: string;
      title: string;
      /** The job's skills that the candidate has. */
      matched: string[];
      /** The required skills that the candidate lacks. */
      missing: string[];
      required_share: number;
      preferred_share: number;
      degree_met: boolean;
    };
    secrets: never;
  };
  /** Check a commit out in a folder of its own, below the folder that WORK_DIR names (work by default). */
  open_worktree: {
    input: {
      git_dir: string;
      commit: string;
      /** A worktree to empty and use again. */
      replace?: string;
    };
    output: {
      id: string;
      /** A folder that open_worktree made. The tools that take one touch no other. */
      worktree: string;
    };
    secrets: never;
  };
  /** Split a plain-text resume into contact details and sections. */
  parse_resume: {
    input: {
      text: string;
    };
    output: {
      name: string | null;
      email: string | null;
      /** The lines of a resume, by the heading that they stand under. */
      sections: {
        summary: string[];
        experience: string[];
        education: string[];
        skills: string[];
        other: string[];
      };
    };
    secrets: never;
  };
  /** Post a message to the Slack-style incoming webhook that CHAT_WEBHOOK_URL names. */
  post_chat_message: {
    input: {
      text: string;
    };
    output: {
      channel: "chat";
    };
    secrets: "CHAT_WEBHOOK_URL";
  };
  /** Read a UTF-8 text file of the repository. */
  read_file: {
    input: {
      /** A folder that open_worktree made. The tools that take one touch no other. */
      worktree: string;
      path: string;
    };
    output: string;
    secrets: never;
  };
  /** Tint a photo in a style, and save it in the folder that RENDER_DIR names (renderings by default). */
  render_photo: {
    input: {
      /** A JPEG file, in base64. */
      photo: string;
      style: "warm" | "cool" | "mono";
    };
    output: {
      file: string;
    };
    secrets: never;
  };
  /** Put a plain-text email, as an .eml file, in the folder that OUTBOX_DIR names (outbox by default). */
  send_email: {
    input: {
      from: string;
      to: string;
      subject: string;
      body: string;
    };
    output: {
      channel: "email";
      message_id: string;
      file: string;
    };
    secrets: never;
  };
  /** Rate a bug report by the words in it. */
  triage_bug: {
    input: {
      title: string;
      text: string;
    };
    output: {
      severity: "critical" | "major" | "minor";
    };
    secrets: never;
  };
  /** Add a status to a bug's work item, a JSON file in the folder that WORK_DIR names (work by default). */
  update_work_item: {
    input: {
      bug: string;
      status: "open" | "attempted" | "deployed" | "reopened" | "closed";
      note: string;
    };
    output: {
      file: string;
      /** How often it has been reopened. */
      reopened: number;
    };
    secrets: never;
  };
  /** Record a decision, without personal details, in the folder that AUDIT_DIR names (audit by default). */
  write_audit_entry: {
    input: {
      actor: string;
      job: string;
      score: {
        total: number;
        /** The formula that gave the total. */
        method: "v1" | "v2";
      };
      threshold: number;
      shortlisted: boolean;
      notified_by: "chat" | "email" | null;
    };
    output: {
      file: string;
    };
    secrets: never;
  };
  /** Create, replace or delete a file of the repository. */
  write_file: {
    input: {
      /** A folder that open_worktree made. The tools that take one touch no other. */
      worktree: string;
      path: string;
      /** The whole new text, or null to delete the file. */
      content: string | null;
    };
    output: unknown;
    secrets: never;
  };
}
