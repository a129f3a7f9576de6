Creator "hustings"
graph [
  # Four sites
  directed 0
  node [ id 10 label "Malm&#246;" Longitude 13 Latitude 55.6 ]
  node [ id 11 label "Oslo" graphics [ fill "#ff0000" ] ]
  node [ id 12 label "St Ives" ]
  edge [ source 10 target 11 value 2.5 ]
  edge [ source 11 target 12 value 1.2e3 ]
  edge [ source 12 target 10 value 0.75 ]
  edge [ source 12 target 13 value 4 ]
  node [ id 13 label "Derry" ]
]
