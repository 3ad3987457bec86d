feedback:
  image: python:<< python >>
  interruptible: true
  variables:
    UV_CACHE_DIR: $CI_PROJECT_DIR/.uv-cache
    UV_LINK_MODE: copy
  cache:
    key: lessongrader
    paths: [.uv-cache]
    when: always
  script:
    - tools=$(mktemp -d) && chmod 755 "$tools"
    - << ("git clone --quiet --depth 1 " ~ bundle | shell ~ ' "$tools/bundle"') | yaml >>
    - bash "$tools/bundle/install.sh" "$tools/runtime"
    - '"$tools/runtime/venv/bin/lessongrader" autograde push --out feedback .'
  artifacts:
    when: always
    paths: [feedback]
    reports:
      junit: feedback/junit.xml
