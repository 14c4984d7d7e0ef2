<?xml version="1.0" encoding="UTF-8"?>
<database>
    <element audit="true" label="Loan" name="u_loan" type="collection">
        <element default="javascript:getNextObjNumberPadded();" display="true" label="Number" max_length="40" name="u_number" type="string"/>
        <element label="Asset" max_length="32" name="u_asset" reference="alm_asset" type="reference"/>
        <element label="Borrower" max_length="32" name="u_borrower" reference="sys_user" type="reference"/>
        <element default="false" label="Recalled" max_length="40" name="u_recalled" type="boolean"/>
        <element choice="3" default="requested" label="State" max_length="40" name="u_state" type="choice">
            <choice>
                <element label="Requested" sequence="0" value="requested"/>
                <element label="Out" sequence="1" value="out"/>
                <element label="Returned" sequence="2" value="returned"/>
            </choice>
        </element>
    </element>
</database>
