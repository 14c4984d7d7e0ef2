<?xml version="1.0" encoding="UTF-8"?>
<database>
    <element audit="true" label="Repair" name="u_repair" type="collection">
        <element default="javascript:getNextObjNumberPadded();" display="true" label="Number" max_length="40" name="u_number" type="string"/>
        <element label="Asset" max_length="32" name="u_asset" reference="alm_asset" type="reference"/>
        <element label="Incident" max_length="32" name="u_incident" reference="incident" type="reference"/>
        <element label="Work notes" max_length="4000" name="u_work_notes" type="journal_input"/>
        <element choice="3" default="open" label="State" max_length="40" name="u_state" type="choice">
            <choice>
                <element label="Open" sequence="0" value="open"/>
                <element label="Done" sequence="1" value="done"/>
            </choice>
        </element>
    </element>
</database>
