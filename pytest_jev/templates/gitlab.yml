# Judges each merge request. In .gitlab-ci.yml, add `include: [{local: .gitlab/jev.yml}]`.
# For a hosted judge, add its key as a masked variable that is not protected: merge requests do not get those.
# For the comment and /jev commands, add JEV_GITLAB_TOKEN the same way: a project access token with the api scope.

# Runs your other jobs in the merge request's pipeline too, which is the only one that "Pipelines must succeed"
# checks. A `workflow: rules` in .gitlab-ci.yml replaces these rules, and must include the first.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_REF_PROTECTED != "true"
      when: never # a duplicate of the merge request's pipeline
    - when: always

.jev:
  image: python:<python>
  variables:
    GIT_DEPTH: "0" # the merge base may be any number of commits back
    HF_ASSETS_CACHE: $CI_PROJECT_DIR/<prefix>.jev/model
  cache:
    # Saved after a failure too, so that a retry gets the same answers.
    - key: jev-answers-$CI_MERGE_REQUEST_IID
      paths: ["<prefix>.jev/cache"]
      when: always
    # The embedded model, if it is the judge.
    - key: jev-model
      paths: ["<prefix>.jev/model"]
      when: always
  before_script:
    - <cd>
    # Delete committed files under .jev, so that no cache saves them.
    - test -z "$(git ls-files .jev)" || rm -rf .jev
    # pytest also imports your conftest.py and your tests, so install what they need here.
    - python -m pip install "<requirement>"

judged-checks:
  extends: .jev
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - python -m pytest -m jev --junitxml=.jev/reports/junit.xml --jev-codequality=.jev/reports/codequality.json
  after_script:
    - <cd>
    - pytest-jev comment
  artifacts:
    when: always
    expire_in: 90 days
    paths: ["<prefix>.jev/log"]
    reports:
      junit: "<prefix>.jev/reports/junit.xml"
      codequality: "<prefix>.jev/reports/codequality.json"

# Create a monthly pipeline schedule with the variable JEV_MONTHLY set to 1.
jev-calibration:
  extends: .jev
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $JEV_MONTHLY
  script:
    - pytest-jev sync || echo "The logs and commands are incomplete."
    - python -m pytest --jev-calibrate
  after_script:
    - <cd>
    - pytest-jev report --html .jev/reports/history.html
    - pytest-jev label --audit --export .jev/reports/audit.csv
  artifacts:
    when: always
    paths:
      - "<prefix>calibration/thresholds.proposed.yaml"
      - "<prefix>calibration/runs"
      - "<prefix>calibration/cases"
      - "<prefix>calibration/heads"
      - "<prefix>.jev/reports"
