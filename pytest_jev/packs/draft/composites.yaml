composites:
  draft_quality:
    call: draft_formulas:score_draft
    questions: [overclaims, vague_authority, filler_opening, repeats_itself, assistant_residue, concreteness, leaves_placeholder]
    grades: {ready: 0.9, light_edit: 0.5, heavy_edit: 0}
