<?xml version="1.0" encoding="UTF-8"?>
<record_update>
    <wf_workflow action="INSERT_OR_UPDATE">
        <name>Loan approval</name>
        <sys_id>1fa21fa47ab8ed49166dc607128a85d8</sys_id>
    </wf_workflow>
    <wf_workflow_version action="INSERT_OR_UPDATE">
        <active>true</active>
        <condition_type>run_match</condition_type>
        <name>Loan approval</name>
        <published>true</published>
        <start display_value="Begin">d63528fc6aa350adb1e021e34dec825a</start>
        <sys_id>f303d853de06ca63cf32759b896d9460</sys_id>
        <table>u_loan</table>
        <workflow>1fa21fa47ab8ed49166dc607128a85d8</workflow>
    </wf_workflow_version>
    <wf_activity action="INSERT_OR_UPDATE">
        <activity_definition display_value="Begin">c7a5e32c0a0a0b3a002377c24ed8ea76</activity_definition>
        <name>Begin</name>
        <sys_id>d63528fc6aa350adb1e021e34dec825a</sys_id>
        <workflow_version>f303d853de06ca63cf32759b896d9460</workflow_version>
    </wf_activity>
    <wf_condition action="INSERT_OR_UPDATE">
        <activity>d63528fc6aa350adb1e021e34dec825a</activity>
        <condition>true</condition>
        <name>Always</name>
        <sys_id>7a71fb65707e9760523755b432e82a38</sys_id>
    </wf_condition>
    <wf_transition action="INSERT_OR_UPDATE">
        <condition display_value="Always">7a71fb65707e9760523755b432e82a38</condition>
        <from display_value="Begin">d63528fc6aa350adb1e021e34dec825a</from>
        <sys_id>945741624ea7185d7474d92679802c6e</sys_id>
        <to display_value="Valuable?">e5a40fc66be8a1ccad7e1764574ca5bb</to>
    </wf_transition>
    <wf_activity action="INSERT_OR_UPDATE">
        <activity_definition display_value="If">98f621ca0a0a0b5900f7c291f5e45a0e</activity_definition>
        <name>Valuable?</name>
        <sys_id>e5a40fc66be8a1ccad7e1764574ca5bb</sys_id>
        <workflow_version>f303d853de06ca63cf32759b896d9460</workflow_version>
    </wf_activity>
    <sys_variable_value action="INSERT_OR_UPDATE">
        <document>wf_activity</document>
        <document_key>e5a40fc66be8a1ccad7e1764574ca5bb</document_key>
        <sys_id>4ebe9f8111186191171b9ad4d9265f38</sys_id>
        <value>u_value&gt;500^EQ</value>
        <variable>493cba6a0a6a803f07df24b118473551</variable>
    </sys_variable_value>
    <wf_condition action="INSERT_OR_UPDATE">
        <activity>e5a40fc66be8a1ccad7e1764574ca5bb</activity>
        <condition>activity.result == 'yes'</condition>
        <name>Yes</name>
        <sys_id>f404d6a6414b68720195d627edd8e410</sys_id>
    </wf_condition>
    <wf_transition action="INSERT_OR_UPDATE">
        <condition display_value="Yes">f404d6a6414b68720195d627edd8e410</condition>
        <from display_value="Valuable?">e5a40fc66be8a1ccad7e1764574ca5bb</from>
        <sys_id>652dbfcaa97163e0190356272630e181</sys_id>
        <to display_value="Ask the manager">c2c43510a97e491ac56f0ac8761711d6</to>
    </wf_transition>
    <wf_condition action="INSERT_OR_UPDATE">
        <activity>e5a40fc66be8a1ccad7e1764574ca5bb</activity>
        <condition>activity.result == 'no'</condition>
        <name>No</name>
        <sys_id>f1f06d5d61cbb9aef9682bf428bb2a34</sys_id>
    </wf_condition>
    <wf_transition action="INSERT_OR_UPDATE">
        <condition display_value="No">f1f06d5d61cbb9aef9682bf428bb2a34</condition>
        <from display_value="Valuable?">e5a40fc66be8a1ccad7e1764574ca5bb</from>
        <sys_id>4e847879e79fb6031120f3ab3179ca79</sys_id>
        <to display_value="Grant">54e855350d998cc992ab68dab9f59813</to>
    </wf_transition>
    <wf_activity action="INSERT_OR_UPDATE">
        <activity_definition display_value="Approval - User">35433da80a0a029a0028c639a1e51eb4</activity_definition>
        <name>Ask the manager</name>
        <sys_id>c2c43510a97e491ac56f0ac8761711d6</sys_id>
        <workflow_version>f303d853de06ca63cf32759b896d9460</workflow_version>
    </wf_activity>
    <sys_variable_value action="INSERT_OR_UPDATE">
        <document>wf_activity</document>
        <document_key>c2c43510a97e491ac56f0ac8761711d6</document_key>
        <sys_id>2e485bf84237c598462c594973204a5b</sys_id>
        <value>${u_borrower.manager}</value>
        <variable>c35e4cc40a0a0ba96248a7098ec9cb06</variable>
    </sys_variable_value>
    <sys_variable_value action="INSERT_OR_UPDATE">
        <document>wf_activity</document>
        <document_key>c2c43510a97e491ac56f0ac8761711d6</document_key>
        <sys_id>f1306c46f651adadfc16d5c845fa1637</sys_id>
        <value>any</value>
        <variable>c35e5bdd0a0a0ba96248a709f495c9ae</variable>
    </sys_variable_value>
    <wf_condition action="INSERT_OR_UPDATE">
        <activity>c2c43510a97e491ac56f0ac8761711d6</activity>
        <condition>activity.result == 'approved' || activity.result == 'skipped'</condition>
        <name>Approved</name>
        <sys_id>2f61a2b6c4ca9268fefbb2b45a78df0b</sys_id>
    </wf_condition>
    <wf_transition action="INSERT_OR_UPDATE">
        <condition display_value="Approved">2f61a2b6c4ca9268fefbb2b45a78df0b</condition>
        <from display_value="Ask the manager">c2c43510a97e491ac56f0ac8761711d6</from>
        <sys_id>b6e5a2d3f7eff0162c34b0bba12c76cc</sys_id>
        <to display_value="Grant">54e855350d998cc992ab68dab9f59813</to>
    </wf_transition>
    <wf_condition action="INSERT_OR_UPDATE">
        <activity>c2c43510a97e491ac56f0ac8761711d6</activity>
        <condition>activity.result == 'rejected'</condition>
        <name>Rejected</name>
        <sys_id>57a600b125f370997d077304c8e8442d</sys_id>
    </wf_condition>
    <wf_transition action="INSERT_OR_UPDATE">
        <condition display_value="Rejected">57a600b125f370997d077304c8e8442d</condition>
        <from display_value="Ask the manager">c2c43510a97e491ac56f0ac8761711d6</from>
        <sys_id>33a7fb49b409e3f34e70cbfa6577b9e6</sys_id>
        <to display_value="Refuse">b9121baad3d32b6e0cb175e138daba15</to>
    </wf_transition>
    <wf_activity action="INSERT_OR_UPDATE">
        <activity_definition display_value="Set Values">1ca8d7cf0a0a0b265e9a000c2c08248c</activity_definition>
        <name>Grant</name>
        <sys_id>54e855350d998cc992ab68dab9f59813</sys_id>
        <workflow_version>f303d853de06ca63cf32759b896d9460</workflow_version>
    </wf_activity>
    <sys_variable_value action="INSERT_OR_UPDATE">
        <document>wf_activity</document>
        <document_key>54e855350d998cc992ab68dab9f59813</document_key>
        <sys_id>52a21ed9951a5056f9ccbef04fc56400</sys_id>
        <value>u_status=granted^EQ</value>
        <variable>1cb38c8f0a0a0b266fb48e08de35f507</variable>
    </sys_variable_value>
    <wf_condition action="INSERT_OR_UPDATE">
        <activity>54e855350d998cc992ab68dab9f59813</activity>
        <condition>true</condition>
        <name>Always</name>
        <sys_id>4634c4be5dd36eb72139ec3e47277f86</sys_id>
    </wf_condition>
    <wf_transition action="INSERT_OR_UPDATE">
        <condition display_value="Always">4634c4be5dd36eb72139ec3e47277f86</condition>
        <from display_value="Grant">54e855350d998cc992ab68dab9f59813</from>
        <sys_id>ec2e506b9984c66a4f03d5c0e133b01f</sys_id>
        <to display_value="End">76d8413fa678fa779dccb16da9c76e80</to>
    </wf_transition>
    <wf_activity action="INSERT_OR_UPDATE">
        <activity_definition display_value="Set Values">1ca8d7cf0a0a0b265e9a000c2c08248c</activity_definition>
        <name>Refuse</name>
        <sys_id>b9121baad3d32b6e0cb175e138daba15</sys_id>
        <workflow_version>f303d853de06ca63cf32759b896d9460</workflow_version>
    </wf_activity>
    <sys_variable_value action="INSERT_OR_UPDATE">
        <document>wf_activity</document>
        <document_key>b9121baad3d32b6e0cb175e138daba15</document_key>
        <sys_id>364b38ebc860856fd57c545d5487db89</sys_id>
        <value>u_status=refused^EQ</value>
        <variable>1cb38c8f0a0a0b266fb48e08de35f507</variable>
    </sys_variable_value>
    <wf_condition action="INSERT_OR_UPDATE">
        <activity>b9121baad3d32b6e0cb175e138daba15</activity>
        <condition>true</condition>
        <name>Always</name>
        <sys_id>697815fee44e79d467ebb31888846f57</sys_id>
    </wf_condition>
    <wf_transition action="INSERT_OR_UPDATE">
        <condition display_value="Always">697815fee44e79d467ebb31888846f57</condition>
        <from display_value="Refuse">b9121baad3d32b6e0cb175e138daba15</from>
        <sys_id>a03df36358bfe59f5b48d46a5fb60103</sys_id>
        <to display_value="End">76d8413fa678fa779dccb16da9c76e80</to>
    </wf_transition>
    <wf_activity action="INSERT_OR_UPDATE">
        <activity_definition display_value="End">c7a66f7d0a0a0b3a004544a6d2f14076</activity_definition>
        <name>End</name>
        <sys_id>76d8413fa678fa779dccb16da9c76e80</sys_id>
        <workflow_version>f303d853de06ca63cf32759b896d9460</workflow_version>
    </wf_activity>
</record_update>
