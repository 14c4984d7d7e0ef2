<?xml version="1.0" encoding="UTF-8"?>
<record_update>
    <sys_hub_flow action="INSERT_OR_UPDATE">
        <active>true</active>
        <name>Hold loans that go abroad</name>
        <status>published</status>
        <sys_id>7e501c4cc1e4ba5d2508166b6c330c64</sys_id>
        <type>flow</type>
    </sys_hub_flow>
    <sys_hub_trigger_instance_v2 action="INSERT_OR_UPDATE">
        <flow>7e501c4cc1e4ba5d2508166b6c330c64</flow>
        <name>Created</name>
        <sys_id>0b1cb24b2ca925761c85544d3a6c1ddd</sys_id>
        <trigger_inputs>H4sIAAAAAAACA13LSwqAMAwA0auUrHsCwZOIlPSjFGMCodWF9O6KG6nb4c10AeOeYDBQ0FMCa+BAqm+pjgQZmjWfCsIxlyz8k+hVMI5Fn9ANWtktJKfL/eIxbKtK5QhtvgHxYs5uhwAAAA==</trigger_inputs>
        <trigger_type>record_create</trigger_type>
    </sys_hub_trigger_instance_v2>
    <sys_hub_action_instance_v2 action="INSERT_OR_UPDATE">
        <action_type display_value="Update Record">f9d01dd2c31332002841b63b12d3aea1</action_type>
        <flow>7e501c4cc1e4ba5d2508166b6c330c64</flow>
        <order>1</order>
        <sys_id>970cb3f44a94e3724e69049bf7a7cf2b</sys_id>
        <ui_id>5f0c2a1e-7b1d-4c55-9a10-0d3e6f1b7c01</ui_id>
        <values>H4sIAAAAAAACA12LOwqAMBAFrxK2DoKtYOUxRMKaLFjEBDYbm7B3F9L4Kd+8mbVBwpNgMsDkMwewBi6MtaPWFiYUCm4cfGWmJKqg1jyV4B7J9fUuq4sZ01ftZ/lpRVBqmXNyR44BdLsB9LYo2pIAAAA=</values>
    </sys_hub_action_instance_v2>
    <sys_hub_action_instance_v2 action="INSERT_OR_UPDATE">
        <action_type display_value="Send Email">c1806bf4a70323008299b39f087901cb</action_type>
        <flow>7e501c4cc1e4ba5d2508166b6c330c64</flow>
        <order>2</order>
        <sys_id>ae13e8879d556cef4137c305a656ede7</sys_id>
        <ui_id>5f0c2a1e-7b1d-4c55-9a10-0d3e6f1b7c02</ui_id>
        <values>H4sIAAAAAAACA1XMMQrDMAxG4asIzcHQtWtPUUIxivNDEhyrKHJbML57S7dsjzd8Y+MiO/hKLEt05YH4Jbn+T2s3gzjmeAmpmqF4qHFSM33DAnZZc+/cBzopR502JD9Rd61GWaVQAeaDfoHPU80prwklgfvjCwSSe0OMAAAA</values>
    </sys_hub_action_instance_v2>
</record_update>
