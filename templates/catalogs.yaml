# What `tenon init --template` offers. A template is its folder in catalogs/, if it has one, and what it takes from
# the root catalog: `files`, as globs, and `settings` of tenon.yaml. scripts/build-templates.ts puts them together.
minimal:
  next: tenon run hello

support:
  next: start the model that tenon.yaml names, and tenon chat support --user ada
  ignore: [/refunds/]

resume:
  next: tenon run screen_resume --input '{"resume":"Ada Sample\nSkills\nTypeScript, Node.js, PostgreSQL, Docker"}'
  ignore: [/outbox/, /audit/]
  settings:
    - vars.shortlist_score
    - vars.sender
    - vars.recruiter
    - vars.mail_domain
    - vars.jobs
    - environments
    - policies
  files:
    - workflows/screen_resume.*
    - skills/{notify_recruiter,score_v1,score_v2,summarize_candidate}.*
    - tools/{resume,delivery}/*
    - tools/tool-error.ts
    - schemas/{degree,job,match,score,sections}.yaml

dev-agent:
  next: set MODEL_URL, MODEL_NAME and MODEL_KEY, and tenon describe skill safe_code_change
  ignore: [/work/]
  settings: [vars.coding_command, vars.test_command, vars.test_files, vars.checkouts, models]
  files:
    - workflows/{fix_bug,decompose_task}.*
    - skills/safe_code_change.*
    - agents/{coder,split_task,triage}.*
    - tools/{bugs,code}/*
    - tools/{tool-error,work-path,delivery/write-once}.ts
    - schemas/{command,commit,github,paths,worktree}.yaml

coze:
  next: set COZE_API_TOKEN, and tenon run ask_bot --input '{"bot_id":"…","question":"Hello"}'
