subjects: notes.jsonl
questions:
  names_owner:
    type: noul
    instructions: "Does `text` name who will do the work?"
