"""The label that readers see for each role of the built-in ontologies. Data formats keep the role's name."""

# A role that is not listed, such as Victim or any role of a custom type, is its own label.
ROLE_LABELS = {
    "Life.Injure": {"Agent": "Perpetrator"},
    "Life.Die": {"Agent": "Perpetrator"},
    "Life.Disappear": {"Entity": "Missing"},
    "Movement.Transport": {"Agent": "Moved by", "Artifact": "Moving"},
    "Transaction.Transfer-Ownership": {"Buyer": "Acquirer", "Seller": "Former owner", "Artifact": "Property"},
    "Transaction.Aid": {"Artifact": "Supplies"},
    "Business.Start-Org": {"Agent": "Founder", "Org": "Organisation"},
    "Business.Merge-Org": {"Org": "Organisation"},
    "Business.Declare-Bankruptcy": {"Org": "Debtor"},
    "Business.End-Org": {"Org": "Organisation"},
    "Business.Recall": {"Org": "Recalled by", "Artifact": "Product"},
    "Business.Launch": {"Agent": "Launched by", "Artifact": "Launched"},
    "Conflict.Attack": {"Instrument": "Weapon"},
    "Conflict.Demonstrate": {"Entity": "Demonstrator", "Instrument": "Sign"},
    "Conflict.Ceasefire": {"Entity": "Party"},
    "Contact.Meet": {"Entity": "Participant"},
    "Contact.Phone-Write": {"Entity": "Participant", "Instrument": "Means"},
    "Contact.Agree": {"Entity": "Party"},
    "Personnel.Start-Position": {"Entity": "Employer"},
    "Personnel.End-Position": {"Entity": "Employer"},
    "Personnel.Nominate": {"Agent": "Nominated by"},
    "Personnel.Elect": {"Entity": "Voter"},
    "Justice.Arrest-Jail": {"Agent": "Arrested by"},
    "Justice.Release-Parole": {"Entity": "Released by"},
    "Justice.Fine": {"Entity": "Fined"},
    "Justice.Execute": {"Agent": "Executed by"},
    "Justice.Extradite": {"Agent": "Extradited by"},
    "Justice.Accuse": {"Defendant": "Accused"},
    "Justice.Rule": {"Entity": "Party"},
    "Accident.Explosion": {"Artifact": "Exploded"},
    "Accident.Collapse": {"Artifact": "Structure"},
    "Crime.Kidnap": {"Agent": "Perpetrator"},
    "Crime.Fraud": {"Agent": "Perpetrator"},
    "Government.Legislate": {"Agent": "Lawmaker"},
    "Government.Ban": {"Agent": "Banned by", "Target": "Banned"},
    "Government.Sanction": {"Agent": "Imposed by"},
    "Economy.Change": {"Agent": "Changed by"},
    "Service.Disrupt": {"Agent": "Halted by"},
}


def get_role_label(event_type: str, role: str) -> str:
    """Return the label of `role` in an event of `event_type`."""
    return ROLE_LABELS.get(event_type, {}).get(role, role)
