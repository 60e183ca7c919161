# CASIE's five types (Satyapanich et al., AAAI 2020), described for this benchmark.
name: casie
media: [text]
types:
  Attack:Databreach:
    description: Attackers break into a system and steal or expose its data.
    triggers: [breach, steal]
    roles:
      Attacker: who steals the data
      Victim: whose system or data is breached
      Compromised-Data: the data that is stolen
      Number-of-Data: how many records
      Number-of-Victim: how many victims
      Attack-Pattern: how the attack is done
      Tool: the malware or tool used
      Purpose: what the attackers aim at
      Place: where it happens
      Time: when it happens
  Attack:Phishing:
    description: Attackers pose as someone trusted to trick victims into giving information or opening malware.
    triggers: [phishing, trick]
    roles:
      Attacker: who does the phishing
      Victim: who is tricked
      Trusted-Entity: who or what the attacker pretends to be
      Tool: the malware, file or website used
      Purpose: what the attackers aim at
      Attack-Pattern: how the attack is done
      Damage-Amount: how much is lost
      Place: where it happens
      Time: when it happens
  Attack:Ransom:
    description: Attackers lock a system or its data and demand a ransom.
    triggers: [ransomware, ransom]
    roles:
      Attacker: who demands the ransom
      Victim: who or what is attacked
      Price: how much is demanded
      Payment-Method: how the ransom is paid
      Tool: the malware used
      Attack-Pattern: how the attack is done
      Damage-Amount: how much is lost
      Place: where it happens
      Time: when it happens
  Vulnerability-related:DiscoverVulnerability:
    description: A security flaw in software is found or made public.
    triggers: [discover, disclose]
    roles:
      Discoverer: who finds the flaw
      Vulnerability: the flaw that is found
      Vulnerable_System: the product that has the flaw
      Vulnerable_System_Owner: who makes the product
      Vulnerable_System_Version: the affected version
      Capabilities: what the flaw lets an attacker do
      CVE: the flaw's CVE number
      Supported_Platform: the platform that the product runs on
      Time: when it happens
  Vulnerability-related:PatchVulnerability:
    description: A security flaw in software is fixed by an update.
    triggers: [patch, fix]
    roles:
      Releaser: who releases the fix
      Vulnerability: the flaw that is fixed
      Patch: the patch or update
      Patch-Number: the number of the update
      Vulnerable_System: the product that is fixed
      Vulnerable_System_Version: the affected version
      Issues-Addressed: what the update corrects
      CVE: the flaw's CVE number
      Supported_Platform: the platform that the product runs on
      Time: when it happens
