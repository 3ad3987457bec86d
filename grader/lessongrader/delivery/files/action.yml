name: lessongrader
description: Grades the checked-out work by this bundle's checks and settings.

inputs:
  path:
    description: The notebook, script or folder to grade.
    default: .

outputs:
  status:
    description: graded, ungradable or grader-error.
    value: ${{ steps.grade.outputs.status }}
  score:
    description: Automatic points; empty unless graded.
    value: ${{ steps.grade.outputs.score }}
  max-score:
    description: The most automatic points.
    value: ${{ steps.grade.outputs.max-score }}
  pending-points:
    description: Points of written answers, which await a mark.
    value: ${{ steps.grade.outputs.pending-points }}
  passed:
    description: Whether the score reaches the bundle's minimum.
    value: ${{ steps.grade.outputs.passed }}

runs:
  using: composite
  steps:
    - name: Name the installation
      id: bundle
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "key=$(echo lessongrader-*.whl)-$RUNNER_ARCH-${ImageOS:-}" >> "$GITHUB_OUTPUT"
    - name: Restore the installation
      id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/lessongrader
        key: ${{ steps.bundle.outputs.key }}
    - name: Install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/install.sh" "$RUNNER_TEMP/lessongrader"
    # Saved now: the usual cache step saves nothing when the job fails, as early pushes do.
    - name: Save the installation
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/lessongrader
        key: ${{ steps.bundle.outputs.key }}
    - name: Grade
      id: grade
      shell: bash
      env:
        WORK: ${{ inputs.path }}
      run: |
        "$RUNNER_TEMP/lessongrader/venv/bin/lessongrader" autograde push --out "$RUNNER_TEMP/feedback" -- "$WORK"
    - name: Upload the report
      if: always()
      uses: actions/upload-artifact@v7
      with:
        name: feedback
        path: ${{ runner.temp }}/feedback
        overwrite: true
